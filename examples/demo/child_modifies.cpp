// The demo hands this to the compiler, which refuses it.

#include <remit/remit.hpp>
using namespace remit;

struct fixer : policy<role::editor, authority<cap::read, cap::modify>, isolation::draft, approval::deny> {};

int main() { child<fixer>(tools::editing); }
