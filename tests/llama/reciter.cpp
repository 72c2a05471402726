#include "reciter.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace {

/// Writes GGUF version 3, on a little-endian machine.
class gguf_writer {
public:
  template <class Value>
  void set(std::string const& key, Value const& value) {
    put(settings_, key);
    put(settings_, type_of(value));
    put(settings_, value);
    ++setting_count_;
  }

  /// The first size is that of a row. Every size is a multiple of 8, which keeps the data aligned.
  void add_tensor(std::string const& name, std::vector<std::uint64_t> const& sizes,
                  std::vector<float> const& values) {
    put(index_, name + ".weight");
    put(index_, static_cast<std::uint32_t>(sizes.size()));
    for (auto const size : sizes) put(index_, size);
    put(index_, std::uint32_t{0}); // 32-bit floats
    put(index_, std::uint64_t{data_.size()});
    for (auto const value : values) put(data_, value);
    ++tensor_count_;
  }

  [[nodiscard]] std::string bytes() const {
    std::string out = "GGUF";
    put(out, std::uint32_t{3});
    put(out, tensor_count_);
    put(out, setting_count_);
    out += settings_ + index_;
    out.resize((out.size() + 31) / 32 * 32);
    return out + data_;
  }

private:
  static std::uint32_t type_of(std::uint32_t) { return 4; }
  static std::uint32_t type_of(std::int32_t) { return 5; }
  static std::uint32_t type_of(float) { return 6; }
  static std::uint32_t type_of(bool) { return 7; }
  static std::uint32_t type_of(std::string const&) { return 8; }
  template <class Element>
  static std::uint32_t type_of(std::vector<Element> const&) {
    return 9;
  }

  template <class Number>
  static void put(std::string& out, Number number) {
    auto const raw = std::bit_cast<std::array<char, sizeof number>>(number);
    out.append(raw.data(), raw.size());
  }
  static void put(std::string& out, std::string const& text) {
    put(out, std::uint64_t{text.size()});
    out += text;
  }
  template <class Element>
  static void put(std::string& out, std::vector<Element> const& elements) {
    put(out, type_of(Element{}));
    put(out, std::uint64_t{elements.size()});
    for (auto const& element : elements) put(out, element);
  }

  std::string settings_;
  std::string index_;
  std::string data_;
  std::uint64_t setting_count_ = 0;
  std::uint64_t tensor_count_ = 0;
};

/// The chat template is ChatML, whose last token says which reply is due.
constexpr char const* chat_template =
    "{% if tools %}<|im_start|>system\n{{ tools | tojson }}<|im_end|>\n{% endif %}"
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{% if turn.content %}{{ turn.content }}{% endif %}"
    "{% if turn.tool_calls %}{% for made in turn.tool_calls %}"
    "<tool_call>\n{\"name\": \"{{ made.function.name }}\", \"arguments\": {{ made.function.arguments | tojson }}}\n</tool_call>"
    "{% endfor %}{% endif %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% if (messages | last).role == 'tool' %}<|answer|>{% endif %}{% endif %}";

} // namespace

std::string reciter_gguf() {
  constexpr std::uint32_t width = 288;
  enum : std::int32_t { unknown = 2, control = 3, phrase = 4, byte = 6 };
  enum : std::uint32_t { start_token = 1, end_token, answer_token, first_byte };
  std::vector<std::string> tokens{"<unk>", "<|im_start|>", "<|im_end|>", "<|answer|>"};
  std::vector<std::int32_t> kinds{unknown, control, control, control};
  for (unsigned value = 0; value < 256; ++value) {
    tokens.push_back(std::string("<0x") + "0123456789ABCDEF"[value / 16] + "0123456789ABCDEF"[value % 16] +
                     '>');
    kinds.push_back(byte);
  }

  // A row for each token, with its score after each other one. With nothing to say, the turn ends.
  std::vector<float> scores(tokens.size() * width);
  for (std::size_t last = 0; last < width; ++last) scores[(std::size_t{end_token} * width) + last] = 1;
  auto const teach = [&](std::size_t cue, std::vector<std::string> const& speech) {
    for (auto const& piece : speech) {
      scores.resize(scores.size() + width);
      scores[(tokens.size() * width) + cue] = 5;
      cue = tokens.size();
      tokens.push_back(piece);
      kinds.push_back(phrase);
    }
  };
  teach(first_byte + '\n', {"<tool_call>", "\n{\"name\": \"read_file\", \"argu", R"(ments": {"path": "a.)",
                            "txt\"}}\n", "</tool_call>"});
  teach(answer_token, {"All r", "ead."});
  std::vector<float> one_hot(scores.size());
  for (std::size_t token = 0; token < tokens.size(); ++token) one_hot[(token * width) + token] = 1;

  gguf_writer file;
  file.set("general.architecture", std::string("llama"));
  for (auto const& [key, value] : {std::pair{"context_length", 65536U},
                                   {"embedding_length", width},
                                   {"block_count", 1U},
                                   {"feed_forward_length", 8U},
                                   {"attention.head_count", 9U}})
    file.set(std::string("llama.") + key, value);
  file.set("llama.attention.layer_norm_rms_epsilon", 1e-6F);
  file.set("tokenizer.chat_template", std::string(chat_template));
  file.set("tokenizer.ggml.model", std::string("llama"));
  file.set("tokenizer.ggml.tokens", tokens);
  file.set("tokenizer.ggml.token_type", kinds);
  file.set("tokenizer.ggml.bos_token_id", std::uint32_t{start_token});
  file.set("tokenizer.ggml.eos_token_id", std::uint32_t{end_token});
  file.set("tokenizer.ggml.add_bos_token", false);
  file.set("tokenizer.ggml.add_space_prefix", false);

  file.add_tensor("token_embd", {width, tokens.size()}, one_hot);
  file.add_tensor("output", {width, tokens.size()}, scores);
  for (auto const* const name : {"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"})
    file.add_tensor(name, {width}, std::vector<float>(width, 1));
  // The one layer is all zeros, and so passes its input on.
  auto const zeros = [&](std::string const& name, std::uint64_t row, std::uint64_t rows) {
    file.add_tensor("blk.0." + name, {row, rows}, std::vector<float>(row * rows));
  };
  for (auto const* const name : {"attn_q", "attn_k", "attn_v", "attn_output"}) zeros(name, width, width);
  for (auto const* const name : {"ffn_gate", "ffn_up"}) zeros(name, width, 8);
  zeros("ffn_down", 8, width);
  return file.bytes();
}
