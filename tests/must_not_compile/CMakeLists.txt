# remit's headers are parsed once, and not twice for each case.
set(prelude ${CMAKE_CURRENT_BINARY_DIR}/prelude.hpp)
file(CONFIGURE OUTPUT ${prelude} CONTENT "#include <remit/remit.hpp>\n#include <remit/testing/scripted_model.hpp>\n")
string(REPLACE "-fsyntax-only" "-xc++-header" precompile "${check_syntax}")
add_custom_command(OUTPUT ${prelude}.gch COMMAND "${precompile}" ${prelude} -o ${prelude}.gch -MD -MF ${prelude}.d
                   DEPFILE ${prelude}.d COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(diagnostics_prelude ALL DEPENDS ${prelude}.gch)

# GCC 16 gives each step of its reasoning a line or two more.
set(most_lines 40)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
  set(most_lines 64)
endif()

# Each case must fail with its phrases, which | separates, in at most that many lines, and its twin must compile.
# The phrases are here and not in the cases, so that a compiler cannot pass a test by quoting the test.
function(must_not_compile phrase)
  foreach(case IN LISTS ARGN)
    add_test(NAME must_not_compile/${case}
             COMMAND ${CMAKE_COMMAND} "-DCOMPILE=${check_syntax};-include;${prelude}" -DMOST=${most_lines} "-DPHRASES=${phrase}"
                     -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/${case}.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
    set_tests_properties(must_not_compile/${case} PROPERTIES LABELS diagnostics)
  endforeach()
endfunction()

must_not_compile("a child cannot modify" child_modifies grandchild_modifies)
must_not_compile("a child cannot approve" child_asks child_allows_all)
must_not_compile("exceeds its parent" child_has_more_authority child_has_more_approval child_has_higher_limits
                 child_has_the_only_shell)
must_not_compile("tool needs authority" tool_writes_for_a_scout scout_gets_editing_tools shell_without_capability)
must_not_compile("handle lacks" read_handle_writes draft_handle_reads read_handle_runs)
must_not_compile("only through workspace" handle_for_files handle_for_shell)
must_not_compile("exceeds its role" scout_drafts)
must_not_compile("isolation does not fit" modify_without_checkout child_in_checkout draft_in_snapshot execute_in_draft
                 shell_in_snapshot shell_in_draft)
must_not_compile("cannot dispatch" children_without_dispatch children_too_deep)
must_not_compile("needs approval" commit_without_approval commit_on_a_verdict)

must_not_compile("authority that the root does not hold" reader_transacts)
must_not_compile("resource is not provided" resource_not_provided)
must_not_compile("parameters are handles by reference" tool_takes_a_string)
must_not_compile("no parameter can be auto" tool_is_generic)
must_not_compile("has no JSON form" field_has_no_json_form)
must_not_compile("an agent is made of" part_is_no_tool)

must_not_compile("could leak|reaches<loner|cap::network>" leak_in_one_agent leak_through_shell)
must_not_compile("could leak|reaches<browser|private_data, scout>|untrusted, browser>" leak_sideways)
must_not_compile("could leak|reaches<writer|cap::modify>|untrusted, browser>" injection_reaches_modify)
must_not_compile("could leak|reaches<poster, post>|private_data, poster>" leak_of_any_one_label)
must_not_compile("cannot lift" lift_with_free_text)
must_not_compile("a rule of your own|only the root may run programs, so that someone can be asked|, tester>" own_rule_broken)

must_not_compile("unsafe id" plan_unsafe_id)
must_not_compile("duplicate id|step_named<" plan_duplicate_id)
must_not_compile("unknown dependency" plan_unknown_dependency)
must_not_compile("has a cycle" plan_cycle)
must_not_compile("does not yield" plan_handoff_mismatch)
must_not_compile("too many children" plan_too_large)
must_not_compile("exactly one child of the root" plan_outside_team)

must_not_compile("declared wrongly" signers_not_static label_not_in_a_list approval_misspelt labels_out_of_order)
must_not_compile("share a name" labels_share_a_name)
must_not_compile("cannot be evaluated" rule_is_not_constant)
must_not_compile("a rule has a static constexpr sentence" rule_has_no_sentence)
must_not_compile("an outline is made of" outline_lacks_member)
must_not_compile("a policy takes a role" policy_out_of_order)
must_not_compile("report has no JSON form" report_has_no_json_form)
must_not_compile("a plan is made of" plan_has_no_step)
must_not_compile("no step with this id" plan_report_misspelt)
