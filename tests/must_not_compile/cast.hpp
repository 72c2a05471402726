#pragma once

#include <remit/remit.hpp>
#include <remit/testing/scripted_model.hpp>

#include <type_traits>

using namespace remit;

/// Each case is compiled twice, and differs by one thing: with BROKEN it must fail, and without it must not.
#ifdef BROKEN
template <class Wrong, class Right>
using either = Wrong;
#define either_text(wrong, right) wrong
#else
template <class Wrong, class Right>
using either = Right;
#define either_text(wrong, right) right
#endif

struct scout : policy<role::scout, authority<cap::read>, isolation::snapshot, approval::deny> {};

template <class Authority = authority<cap::read, cap::modify, cap::execute, cap::dispatch>,
          class Approval = approval::ask, class Limits = limits<>>
struct lead : policy<role::lead, Authority, isolation::checkout, Approval, Limits> {};

struct path_args {
  BOOST_HANA_DEFINE_STRUCT(path_args, (std::string, path));
};
