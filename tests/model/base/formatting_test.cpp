#include <limits>
#include <string>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "model/base/names.h"
#include "model/base/text.h"
#include "model/base/units.h"

namespace kt {
namespace {

TEST(Units, RoundIntoTheNextUnit) {
    EXPECT_EQ(formatDuration(999), "999 ns");
    EXPECT_EQ(formatDuration(12'346), "12.35 us");
    EXPECT_EQ(formatDuration(999'990), "1.000 ms");
    EXPECT_EQ(formatDuration(-1'204'000'000), "-1.204 s");
    EXPECT_EQ(formatDuration(std::numeric_limits<std::int64_t>::min()), "-9223372037 s");
    EXPECT_EQ(formatTimestamp(-850), "-0.000000850 s");
    EXPECT_EQ(formatBytes(1000), "1000 B");
    EXPECT_EQ(formatBytes(268'435'456), "256 MiB");
    EXPECT_EQ(formatBytes(1536), "1.5 KiB");
    EXPECT_EQ(formatThroughput(24.31e9), "24.31 GB/s");
    EXPECT_EQ(formatCount(1'234'567), "1,234,567");
    EXPECT_EQ(formatPercent(0.01), "<0.1%");
    EXPECT_EQ(formatNumber(-1234.6), "-1,235");
}

TEST(Text, AnyBytesMakeValidJson) {
    for (int byte = 0; byte < 256; ++byte) {
        std::string json;
        appendJsonString(json, std::string{'a', static_cast<char>(byte), '\x80', '\x80'});
        EXPECT_TRUE(nlohmann::json::accept(json)) << byte;
    }
    std::string json;
    appendJsonString(json, "\"\\\n\xc3\xa9");
    EXPECT_EQ(nlohmann::json::parse(json), "\"\\\n\xc3\xa9");
}

TEST(Text, CannotSteerATerminal) {
    EXPECT_EQ(printable("a\x1b[2J\n\xff"), "a\\x1b[2J\\x0a\\xff");
    EXPECT_EQ(printable("\xc2\x9b \xc3\xa9"), "\\u009b \xc3\xa9");
}

TEST(Text, IsCutBetweenCodePoints) {
    EXPECT_EQ(elide("\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9", 5), "\xc3\xa9\xc3\xa9...");
    EXPECT_EQ(elide("short", 5), "short");
}

TEST(Names, OnlyMangledNamesAreDemangled) {
    EXPECT_EQ(demangle("_Z5saxpyifPfS_"), "saxpy(int, float, float*, float*)");
    EXPECT_EQ(demangle("i"), "i");
    EXPECT_EQ(demangle("_Zbroken"), "_Zbroken");
}

TEST(Names, StaticKernelsLoseTheirModule) {
    const char* nccl =
        "__nv_static_32__b4148644_10_onerank_cu_fdf47990__ZN43_GLOBAL__N__b4148644_10_onerank_cu_"
        "fdf4799013oneRankReduce"
        "I13FuncPreMulSumIfEEEvPvS3_mmb";
    EXPECT_EQ(demangle(nccl),
              "void (anonymous namespace)::oneRankReduce<FuncPreMulSum<float> >(void*, void*, "
              "unsigned long, unsigned long, bool)");
    EXPECT_EQ(shortName(nccl), "oneRankReduce<FuncPreMulSum>");
    EXPECT_EQ(demangle("__nv_static_3_a_b_plain"), "plain");
    for (const char* other : {"__nv_static_", "__nv_static_3_abc_", "__nv_static_2_abc_f", "__nv_static_x_a_f",
                              "__nv_static_18446744073709551615_a_f"})
        EXPECT_EQ(demangle(other), other);
}

TEST(Names, ShortNamesLoseTheirDecoration) {
    EXPECT_EQ(shortName("_Z5saxpyifPfS_"), "saxpy");
    EXPECT_EQ(shortName("void (anonymous namespace)::tiled<float, 32>(float const*, int)"), "tiled");
    EXPECT_EQ(shortName("std::enable_if<!(T7), void>::type internal::gemvx::kernel<int, float>(int)"), "gemvx::kernel");
    EXPECT_EQ(shortName("void cut::off<float, std::array<char"), "off");
    EXPECT_EQ(shortName("Solver::operator()(int) const"), "Solver::operator()");
}

TEST(Names, ShortNamesKeepTheOperatorOfAGenericKernel) {
    EXPECT_EQ(
        shortName("void at::native::vectorized_elementwise_kernel<4, at::native::BinaryFunctor<float, float, float, "
                  "at::native::binary_internal::MulFunctor<float> >, std::array<char*, 3ul> >(int)"),
        "vectorized_elementwise_kernel<MulFunctor>");
    EXPECT_EQ(shortName("void at::native::elementwise_kernel<128, 2, at::native::gpu_kernel_impl_nocast<at::native::"
                        "direct_copy_kernel_cuda(at::TensorIteratorBase&)::{lambda()#3}::operator()() "
                        "const::{lambda(float)#1}>(int)>(int)"),
              "elementwise_kernel<direct_copy_kernel_cuda>");
    EXPECT_EQ(
        shortName(
            "void at::native::reduce_kernel<512, 1, at::native::ReduceOp<float, at::native::func_wrapper_t<float, "
            "at::native::sum_functor<float, float, float>::operator()(at::TensorIterator&)::{lambda(float, float)#1}> "
            "> >(int)"),
        "reduce_kernel<sum_functor>");
}

TEST(Names, ANameTooLongForTheDemanglerStillGetsALabel) {
    std::string name =
        "_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_13BinaryFunctorIfffNS0_15binary_"
        "internal10MulFunctorIfEEEE";
    while (name.size() < 2000) name += "St5arrayIPcLm3EE";
    EXPECT_EQ(shortName(name + "EEviT0_T1_"), "vectorized_elementwise_kernel<MulFunctor>");
}

TEST(Names, OtherTextStaysAsItIs) {
    for (const char* text : {"aten::add", "Memcpy HtoD (Pageable -> Device)", "load data(fast)", "layer(3)",
                             "<b>bold</b>", "train.py(12): step", "a < b", "(", "operator", ""})
        EXPECT_EQ(shortName(text), text);
}

}  // namespace
}  // namespace kt
