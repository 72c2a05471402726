#pragma once

#include <remit/agent/impl/toolbox.ipp>
#include <remit/core/share.hpp>

/// The tools by which a report leaves a child, and is read in full.
namespace remit::detail {

struct yield_args {
  BOOST_HANA_DEFINE_STRUCT(yield_args, (std::string, summary), (json, data),
                           (std::optional<remit::verdict>, verdict));
  static constexpr std::array descriptions{
      field_note{"summary", "Everything that your parent needs to know"},
      field_note{"data", "Findings as JSON, if you were asked for some", true}};
};

inline json_schema yield_schema(agent_state const& self) {
  auto schema = schema_of<yield_args>();
  if (self.spec.report) (schema["data"] = *self.spec.report).name = "data";
  if (auto const& asked = self.record.task.output_schema; !asked.is_null())
    schema["data"] = {.name = "data", .foreign = asked};
  if (self.spec.reviews)
    schema["verdict"].required = true;
  else
    schema.members.pop_back();
  if (self.spec.seal != nullptr)
    schema["summary"] = {.type = json_schema::kind::string,
                         .name = "summary",
                         .description = "For the log only; your parent gets the data alone",
                         .required = false};
  return schema;
}

/// `given` fits the `yield_schema`.
inline void take_report(agent_state& self, json const& given) {
  auto& result = self.result;
  auto args = read_checked<yield_args>(given);
  // A second yield in the same turn counts only if it withdraws an acceptance.
  if (result.status == agent_status::completed && args.verdict != verdict::reject)
    throw error("you have yielded already");
  result.status = agent_status::completed;
  result.summary = std::move(args.summary);
  result.data = self.spec.seal != nullptr ? self.spec.seal(args.data) : std::move(args.data);
  result.verdict = args.verdict;
}

inline void add_yield(toolbox& tools, agent_state& self) {
  tools.add("yield", "End your work, and hand in your report.", yield_schema(self),
            [&self](json const& given) {
              take_report(self, given);
              return "received";
            });
}

/// Other agents get nothing of a child whose role lifts labels that it could choose the words of.
inline outcome_ptr outcome_for_others(agent_record const& child, agent_spec const& spec) {
  auto const& result = child.result;
  if (spec.seal == nullptr) return share<outcome const>(outcome{result, child.draft});
  return share<outcome const>(outcome{
      {.agent = result.agent, .status = result.status, .data = result.data, .verdict = result.verdict},
      nullptr});
}

struct artifact_args {
  BOOST_HANA_DEFINE_STRUCT(artifact_args, (std::string, id), (std::size_t, offset));
  static constexpr std::array descriptions{field_note{"id", "The child's id"},
                                           field_note{"offset", "The byte to start at", true}};
};

inline std::string read_artifact(agent_state const& self, artifact_args const& args) {
  outcome_ptr found;
  for (auto const* const each : self.record.dependencies)
    if (each->task.id == args.id) found = self.run.agents.latest(*each);
  if (auto const child = self.record.children.find(args.id);
      child != self.record.children.end() && !self.run.agents.is_running(*child->second))
    found = self.run.agents.latest(*child->second);
  if (!found)
    throw error(cat("there is no report from '", utf8_prefix(args.id, 80),
                    "'; give the id of a child that has ended, and that you started or depend on"));
  auto const whole = report_text(found->told.summary, found->told.data);
  std::string_view const report = whole;
  if (args.offset > report.size())
    throw error(cat("offset is past the end; the report has ", report.size(), " bytes"));
  auto const start = utf8_prefix(report, args.offset).size();
  auto const page = utf8_prefix(report.substr(start), self.page);
  auto const end = start + page.size();
  if (end == report.size()) return std::string(page);
  return cat(page, "\n[cut at ", end, " of ", report.size(), " bytes; go on with offset ", end, ']');
}

inline void add_read_artifact(toolbox& tools, agent_state const& self) {
  tools.add("read_artifact", "Read a child's whole report, where you were given only its start.",
            schema_of<artifact_args>(),
            [&self](json const& args) { return read_artifact(self, read_checked<artifact_args>(args)); });
}

} // namespace remit::detail
