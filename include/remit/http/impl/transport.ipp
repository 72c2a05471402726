#pragma once

#include <remit/core/detail/c_handle.hpp>
#include <remit/core/environment.hpp>
#include <remit/http/detail/web_address.hpp>
#include <remit/http/transport.hpp>

#include <curl/curl.h>

#include <array>
#include <csignal>
#include <thread>

namespace remit::detail {

inline constexpr std::size_t max_response_bytes = 128 * mebibyte;

/// Keeps libcurl initialised. libcurl counts its users, so this disturbs no other user in the process.
struct curl_user {
  curl_user() { curl_global_init(CURL_GLOBAL_DEFAULT); }
  curl_user(curl_user const&) = delete;
  curl_user& operator=(curl_user const&) = delete;
  ~curl_user() { curl_global_cleanup(); }
};

/// Holds one request in flight. The event loop's thread fills it, and the caller's thread empties it.
class transfer {
public:
  explicit transfer(http::request what) : request_(std::move(what)) {
    request_.headers.emplace_back("Expect:"); // Otherwise libcurl waits before it sends a large body.
    for (auto const& header : request_.headers) {
      if (header.find_first_of(std::string_view("\r\n\0", 3)) != npos)
        throw error(cat("the header ", header.substr(0, header.find(':')), " has a line break in it"));
      headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
    }
    set(CURLOPT_URL, request_.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    // A proxy would take a loopback address for its own, and would see what was meant to stay here.
    if (web_address(request_.url).is_loopback()) set(CURLOPT_PROXY, "");
    choose_certificates();
    set(CURLOPT_HTTPHEADER, headers_.get());
    if (auto const& body = request_.body) {
      set(CURLOPT_POSTFIELDS, body->data());
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body->size()));
    }
    if (!request_.method.empty()) set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(request_.timeouts.connect.count()));
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(request_.timeouts.total.count()));
    set(CURLOPT_USERAGENT, "remit");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_ERRORBUFFER, reason_.data());
    set(CURLOPT_HEADERFUNCTION, &transfer::on_header);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &transfer::on_body);
    set(CURLOPT_WRITEDATA, this);
  }

  [[nodiscard]] CURL* handle() const { return easy_.get(); }

  [[nodiscard]] bool has_ended() {
    std::scoped_lock const lock(mutex_);
    return outcome_.has_value();
  }

  /// Wakes the caller if there is new data or an outcome. The event loop calls this once after each round, so
  /// that a body and its end cost one wake-up.
  void wake(std::optional<CURLcode> outcome = {}) {
    if (!std::exchange(has_new_data_, false) && !outcome) return;
    {
      std::scoped_lock const lock(mutex_);
      outcome_ = outcome;
    }
    arrived_.notify_one();
  }

  /// Feeds `reader` until the transfer ends, or the reader has what it needs.
  http::response_head read(cancellation const& cancel, http::body_reader const& reader) {
    std::optional<http::response_head> head;
    for (bool satisfied = false;;) {
      // A server that ends its reply promptly keeps its connection for the next request.
      auto const timeout = satisfied ? std::chrono::milliseconds(200) : request_.timeouts.idle;
      std::unique_lock lock(mutex_);
      bool const woken = arrived_.wait_until(lock, cancel.token,
                                             std::min(cancel.deadline, cancellation::clock::now() + timeout),
                                             [&] { return outcome_ || (!satisfied && !body_.empty()); });
      auto const piece = std::exchange(body_, {});
      auto const outcome = outcome_;
      if (!head) head = head_;
      lock.unlock();

      cancel.check();
      if (!satisfied && !piece.empty()) satisfied = reader(*head, piece);
      if (outcome == CURLE_OK || (satisfied && (outcome || !woken))) return *head;
      if (outcome) fail(*outcome);
      if (!woken) throw http::transient_error(cat("the server sent nothing for ", timeout.count(), " ms"));
    }
  }

private:
  template <class Value>
  void set(CURLoption option, Value value) {
    if (auto const status = curl_easy_setopt(easy_.get(), option, value); status != CURLE_OK)
      throw error(cat("libcurl cannot make the request: ", curl_easy_strerror(status)));
  }

  /// Heeds the variables that the `curl` program heeds. libcurl itself reads none of them.
  void choose_certificates() {
    auto file = request_.ca_bundle.empty() ? environment_variable("CURL_CA_BUNDLE") : request_.ca_bundle;
    if (file.empty()) {
      file = environment_variable("SSL_CERT_FILE");
      if (auto const folder = environment_variable("SSL_CERT_DIR"); !folder.empty())
        set(CURLOPT_CAPATH, folder.c_str());
    }
    if (!file.empty()) set(CURLOPT_CAINFO, file.c_str());
  }

  static std::size_t on_header(char* data, std::size_t /*one*/, std::size_t size, void* target) {
    auto& self = *static_cast<transfer*>(target);
    std::string_view line(data, size);
    std::scoped_lock const lock(self.mutex_);
    if (line.starts_with("HTTP/")) self.head_.headers.clear();
    auto name = lowercase(take_until(line, ':'));
    self.head_.headers[std::move(name)] = trim(line);
    curl_easy_getinfo(self.handle(), CURLINFO_RESPONSE_CODE, &self.head_.status);
    return size;
  }

  static std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, void* target) {
    auto& self = *static_cast<transfer*>(target);
    self.received_ += size;
    if (self.received_ > max_response_bytes) return 0;
    std::scoped_lock const lock(self.mutex_);
    self.body_.append(data, size);
    self.has_new_data_ = true;
    return size;
  }

  [[noreturn]] void fail(CURLcode outcome) const {
    std::string const reason = reason_[0] != 0 ? reason_.data() : curl_easy_strerror(outcome);
    switch (outcome) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT: throw unreachable(reason + "; check the URL, and that the server is running");
    case CURLE_WRITE_ERROR:
      throw error(cat("the reply is larger than ", max_response_bytes / mebibyte, " MiB"));
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT: throw error(reason + "; check the URL");
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_PEER_FAILED_VERIFICATION: throw error(reason + "; check the URL and the CA bundle");
    default: throw http::transient_error(reason);
    }
  }

  http::request request_;
  std::array<char, CURL_ERROR_SIZE> reason_{};
  c_handle<curl_slist, curl_slist_free_all> headers_;
  c_handle<CURL, curl_easy_cleanup> easy_{curl_easy_init()};
  std::size_t received_ = 0;
  bool has_new_data_ = false;

  std::mutex mutex_;
  std::condition_variable_any arrived_;
  http::response_head head_;
  std::string body_;
  std::optional<CURLcode> outcome_;
};

} // namespace remit::detail

namespace remit::http {

/// Drives every transfer from one thread. Connections are then shared, and a request costs one descriptor.
class transport::event_loop {
public:
  using transfer_ptr = std::shared_ptr<detail::transfer>;

  event_loop() {
    if (!multi_) throw error("libcurl cannot start", error_kind::system);
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, 4096L);
    thread_ = std::jthread([this](std::stop_token const& stop) { run(stop); });
  }

  void start(transfer_ptr const& added) { enqueue(starting_, added); }
  void abandon(transfer_ptr const& dropped) { enqueue(abandoned_, dropped); }

private:
  void enqueue(std::vector<transfer_ptr>& queue, transfer_ptr const& subject) {
    {
      std::scoped_lock const lock(mutex_);
      queue.push_back(subject);
    }
    curl_multi_wakeup(multi_.get());
  }

  void run(std::stop_token const& stop) {
    // The host's signals are for the host's threads, and a closed socket must not raise SIGPIPE.
    sigset_t signals{};
    ::sigfillset(&signals);
    ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::stop_callback const wake(stop, [this] { curl_multi_wakeup(multi_.get()); });
    while (!stop.stop_requested()) {
      drain_queues();
      int count = 0;
      curl_multi_perform(multi_.get(), &count);
      while (auto const* const message = curl_multi_info_read(multi_.get(), &count))
        remove(message->easy_handle, message->data.result);
      for (auto const& [handle, running] : active_) running->wake();
      curl_multi_poll(multi_.get(), nullptr, 0, 60'000, nullptr);
    }
    while (!active_.empty()) remove(active_.begin()->first, CURLE_ABORTED_BY_CALLBACK);
  }

  void drain_queues() {
    std::unique_lock lock(mutex_);
    auto const starting = std::exchange(starting_, {});
    auto const abandoned = std::exchange(abandoned_, {});
    lock.unlock();
    for (auto const& added : starting) {
      active_[added->handle()] = added;
      if (curl_multi_add_handle(multi_.get(), added->handle()) != CURLM_OK)
        remove(added->handle(), CURLE_FAILED_INIT);
    }
    for (auto const& dropped : abandoned) remove(dropped->handle(), CURLE_ABORTED_BY_CALLBACK);
  }

  void remove(CURL* handle, CURLcode outcome) {
    auto const node = active_.extract(handle);
    if (!node) return;
    curl_multi_remove_handle(multi_.get(), handle);
    node.mapped()->wake(outcome);
  }

  detail::curl_user user_;
  detail::c_handle<CURLM, curl_multi_cleanup> multi_{curl_multi_init()};
  std::mutex mutex_;
  std::vector<transfer_ptr> starting_;
  std::vector<transfer_ptr> abandoned_;
  std::map<CURL*, transfer_ptr> active_;
  std::jthread thread_;
};

REMIT_DECL bool same_origin(std::string const& one, std::string const& other) {
  detail::web_address const first(one);
  return !first.host().empty() && first.origin() == detail::web_address(other).origin();
}

REMIT_DECL transport::transport() : loop_(std::make_shared<event_loop>()) {}

REMIT_DECL response_head transport::send(request what, cancellation const& cancel,
                                         body_reader const& reader) const {
  auto const running = std::make_shared<detail::transfer>(std::move(what));
  auto const abandon = [&](event_loop* owner) {
    if (!running->has_ended()) owner->abandon(running);
  };
  std::unique_ptr<event_loop, decltype(abandon)> const on_leaving(loop_.get(), abandon);
  loop_->start(running);
  return running->read(cancel, reader);
}

} // namespace remit::http
