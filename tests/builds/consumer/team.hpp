#pragma once

// Both translation units include every engine, so that a definition that is not inline fails to link.
#include <remit/http/fetch_url.hpp>
#include <remit/http/models.hpp>
#include <remit/remit.hpp>
#include <remit/testing/replay_model.hpp>
#include <remit/testing/scratch_repository.hpp>
#include <remit/testing/scripted_model.hpp>
#include <remit/testing/unruly_model.hpp>
#include <remit/trace/run_directory.hpp>
#include <remit/transaction/terminal_approver.hpp>

remit::run_result run_team(remit::testing::scripted_model& model, remit::run_options const& options);
