#pragma once

#include <remit/core/event.hpp>

#include <filesystem>

namespace remit {

/// Reverses `to_json_line`, given the parsed line. Throws `error` if it is not an event of this
/// `event_format`.
REMIT_DECL event event_from_json(json stored);

/// Hands each event of an `events.jsonl` to `listener`, holding one at a time, and returns how many bytes
/// they take. A last line that a crash tore is left out. Throws `error`, naming the line, for anything else
/// that is not an event of this `event_format`.
REMIT_DECL std::uintmax_t read_events(std::filesystem::path const& log, event_listener const& listener);

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/core/impl/event_log.ipp>
#endif
