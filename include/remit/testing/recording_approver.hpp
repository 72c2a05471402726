#pragma once

#include <remit/transaction/approver.hpp>

#include <memory>
#include <mutex>
#include <vector>

namespace remit::testing {

/// This approver remembers each request, and passes it to another. Copies share the record, so give one
/// to a run and keep one.
class recording_approver {
public:
  explicit recording_approver(approver inner = approve_everything) : inner_(std::move(inner)) {}

  void operator()(approval_request const& request, approval_answer answer) const {
    {
      std::scoped_lock const lock(record_->mutex);
      record_->requests.push_back(request);
    }
    inner_(request, std::move(answer));
  }

  [[nodiscard]] std::vector<approval_request> requests() const {
    std::scoped_lock const lock(record_->mutex);
    return record_->requests;
  }

private:
  struct record {
    std::mutex mutex;
    std::vector<approval_request> requests;
  };

  approver inner_;
  std::shared_ptr<record> record_ = std::make_shared<record>();
};

} // namespace remit::testing
