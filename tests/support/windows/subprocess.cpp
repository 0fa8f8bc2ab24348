#include "tests/support/subprocess.h"

#include "model/base/os/processes.h"

namespace kt::test {

Outcome run(const std::vector<std::string>& arguments, const RunOptions& options) {
    const ScratchFolder streams;
    const OpenFile input = os::open(streams.write("in", options.input), os::Open::Read);
    const OpenFile output = os::open(streams.file("out"), os::Open::New);
    const OpenFile errors = os::open(streams.file("err"), os::Open::New);
    os::ChildSpec spec{arguments, options.folder, {}, input.get(), output.get(), errors.get()};
    for (const std::string& change : options.environment)
        spec.environment.emplace_back(change.substr(0, change.find('=')), change.substr(change.find('=') + 1));
    const int status = os::waitForChild(os::startChild(spec).value());
    return {status, readFile(streams.file("out")), readFile(streams.file("err"))};
}

}  // namespace kt::test
