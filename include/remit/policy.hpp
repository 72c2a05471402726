#pragma once

/// The policy types and their rules, with no engine: only the standard library and Hana.

#include <remit/policy/cost.hpp>
#include <remit/policy/policy.hpp>
#include <remit/policy/rules.hpp>
