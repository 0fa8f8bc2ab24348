// The labels that commands print are distinct, and work as input.

#include <filesystem>
#include <sstream>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/support/subprocess.h"
#include "tests/support/trace_generator.h"

namespace kt::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

/// The last column of `stats`.
std::vector<std::string> labelsOf(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "stats");
    std::istringstream lines(kerneltrail(arguments).out);
    std::string line;
    std::getline(lines, line);
    std::vector<std::string> labels;
    for (const std::size_t column = line.rfind("Name"); std::getline(lines, line);)
        labels.push_back(line.substr(column));
    return labels;
}

void expectLabelsToWork(const std::string& file) {
    const json kernels = kerneltrailJson({"stats", file});
    const std::vector<std::string> labels = labelsOf({file});
    ASSERT_EQ(labels.size(), kernels.size());
    std::vector<std::string> analyze{"analyze", file};
    for (const std::string& label : labels) analyze.insert(analyze.end(), {"--what-if", label});
    const json answers = kerneltrailJson(analyze)["what_if"];
    for (std::size_t row = 0; row < labels.size(); ++row) {
        EXPECT_EQ(answers.at(row).at("kernels"), json::array({kernels[row]["name"]})) << labels[row];
        for (const char* report : {"kernels", "gpu-trace"})
            EXPECT_THAT(labelsOf({file, "-r", report, "--filter", labels[row]}), testing::Contains(labels[row]));
    }
}

class Labels : public testing::Test {
protected:
    Labels() {
        writeKtrace(file(), [](EventSink& sink) {
            sink.add(kt::Run{});
            sink.add(Device{.smCount = 100});
            const TrackId stream = sink.track({.device = DeviceId{0}, .stream = 7});
            std::int64_t timeNs = 0;
            for (const std::string& name : {std::string("void f<1, 2>(int)"), std::string("void f<2, 1>(int)"),
                                            std::string("void f<2, 2>(int)"), "k=" + std::string(200, 'x')}) {
                const Descriptor kernel{.name = name, .detail = KernelDetail{.grid = Dim3{}}};
                sink.addEvent(stream, {timeNs, timeNs + 1'000'000, sink.describe(kernel)});
                timeNs += 1'000'000;
            }
            sink.add(Ending{});
        });
    }
    std::string file() const { return m_folder.file("run.ktrace"); }

private:
    ScratchFolder m_folder;
};

TEST_F(Labels, WorkInFilterAndWhatIf) {
    expectLabelsToWork(file());
    EXPECT_THAT(labelsOf({file(), "--filter", "f (1)"}), testing::ElementsAre("f (1)"));
}

TEST_F(Labels, OfPyTorchWorkToo) {
    const std::string train = corpusPath("recorded/train.pt.trace.json.gz");
    if (!std::filesystem::exists(train)) GTEST_SKIP() << "there is no corpus beside the checkout";
    expectLabelsToWork(train);
}

TEST_F(Labels, TellKernelsApartInSentences) {
    const std::string text = kerneltrail({"analyze", file(), "--what-if", "f (2, 1)=4"}).out;
    EXPECT_THAT(text, HasSubstr("If f (2, 1) (1 launch"));
    for (const std::string label : {"f (1)", "f (2, 1)", "f (2, 2)"})
        EXPECT_THAT(text, HasSubstr(label + " has too small a grid"));
}

}  // namespace
}  // namespace kt::test
