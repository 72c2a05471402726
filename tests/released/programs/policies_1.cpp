#include <remit/policy.hpp>
using namespace remit;

struct helper : policy<role::editor, authority<cap::read, cap::draft>, isolation::draft, approval::deny> {};
struct reader : policy<role::lead, authority<cap::read, cap::dispatch>, isolation::checkout, approval::deny> {};

static_assert(legal_child<helper, outline::uses<cap::draft>>);
static_assert(!legal_root<reader, outline::member<helper>>);
static_assert(!rule::children_within_parent<reader, place::root, outline::member<helper>>);

int main() {}
