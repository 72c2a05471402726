#include "cast.hpp"

struct helper
    : policy<role::scout, authority<cap::read>, either<approval::deny, isolation::snapshot>, approval::deny> {
};
