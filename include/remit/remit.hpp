#pragma once

/// Policies, tools and teams. What needs another library, or prints, is in a header of its own.

#include <remit/agent/team.hpp>
#include <remit/core/text.hpp>
#include <remit/model/router.hpp>
#include <remit/policy.hpp>
#include <remit/tool/history.hpp>
