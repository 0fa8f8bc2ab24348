#include "model/base/names.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <optional>
#include <utility>

#include <cxxabi.h>

namespace kt {
namespace {

constexpr auto none = std::string_view::npos;

bool isDigit(char letter) {
    return letter >= '0' && letter <= '9';
}

bool inIdentifier(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || isDigit(letter) || letter == '_' ||
           letter == '$';
}

std::size_t identifierEnd(std::string_view text, std::size_t position) {
    while (position < text.size() && inIdentifier(text[position])) ++position;
    return position;
}

/// The position after the bracket that closes the one at `position`; the end where the name was cut off.
std::size_t afterBrackets(std::string_view text, std::size_t position) {
    const bool angled = text[position] == '<';
    int round = 0;
    int angle = 0;
    for (; position < text.size(); ++position) {
        const char letter = text[position];
        round += (letter == '(') - (letter == ')');
        // Within parentheses these may be comparisons.
        if (angled && round == 0) angle += (letter == '<') - (letter == '>');
        if (round <= 0 && angle <= 0) return position + 1;
    }
    return text.size();
}

struct FunctionName {
    std::string_view owner;  ///< The class or namespace just before the name.
    std::string_view name;
    std::string_view templateArguments;
};

/// Takes apart "[type ]scope::name[<arguments>][(parameters)]"; none for text of another shape.
std::optional<FunctionName> parseFunction(std::string_view text) {
    FunctionName function;
    std::size_t position = 0;
    bool hasType = false;
    while (true) {
        const std::size_t end = identifierEnd(text, position + (text.substr(position).starts_with('~') ? 1 : 0));
        if (end == position || isDigit(text[position])) return std::nullopt;
        function.name = text.substr(position, end - position);
        position = end;
        if (function.name == "operator") {
            position = std::min(text.find('(', end + 1), text.size());
            function.name = text.substr(end - function.name.size(), function.name.size() + position - end);
        }
        const std::size_t afterName = position;
        if (text.substr(position).starts_with('<')) position = afterBrackets(text, position);
        function.templateArguments = text.substr(afterName, position - afterName);

        const std::string_view rest = text.substr(position);
        if (rest.starts_with("::")) {
            function.owner = function.name;
            position += 2;
        } else if (rest.empty() || rest.starts_with('(')) {
            break;
        } else if (const std::size_t next = rest.find_first_not_of("*& "); next != 0 && next != none) {
            function.owner = {};
            hasType = true;
            position += next;
        } else {
            return std::nullopt;
        }
    }
    // Only templates show their return type. So "aten::add", "load data(fast)" and "layer(3)" are no functions.
    const bool isTemplate = !function.templateArguments.empty();
    const bool isVoid = text.starts_with("void ");
    if (position == text.size()) return isVoid || (isTemplate && !hasType) ? std::optional(function) : std::nullopt;
    const std::string_view after = text.substr(afterBrackets(text, position));
    const bool plainEnd =
        after.empty() || after.starts_with(" const") || after.starts_with(" [") || after.starts_with("::");
    const bool hasValue = position + 1 < text.size() && isDigit(text[position + 1]);
    if (!plainEnd || hasValue || (hasType && !isTemplate && !isVoid)) return std::nullopt;
    return function;
}

/// Whether an identifier among template arguments says nothing of what a kernel computes.
bool isPlumbing(std::string_view word) {
    static constexpr auto words = std::to_array<std::string_view>(
        {"void",          "bool",          "char",          "short",      "int",      "long",          "float",
         "double",        "signed",        "unsigned",      "const",      "true",     "false",         "auto",
         "half",          "__half",        "__half2",       "Half",       "BFloat16", "__nv_bfloat16", "complex",
         "float2",        "float4",        "double2",       "int2",       "int4",     "lambda",        "operator",
         "Array",         "array",         "tuple",         "pair",       "Tuple",    "ReduceOp",      "func_wrapper_t",
         "BinaryFunctor", "AUnaryFunctor", "BUnaryFunctor", "OpaqueType", "Scalar",   "nullptr",       "decltype"});
    static constexpr auto prefixes = std::to_array<std::string_view>(
        {"gpu_kernel", "gpu_index_kernel", "launch_unrolled", "launch_vectorized", "launch_legacy", "cublas", "opmath_",
         "TensorIterator", "TensorList", "OffsetCalculator", "TrivialOffset", "LoadWith", "StoreWith", "BinaryOp",
         "UnaryOp", "PointwiseOp", "__nv_"});
    return word.size() < 3 || isDigit(word.front()) || word.ends_with("_t") || word.ends_with("Policy") ||
           word.ends_with("TileState") || std::ranges::find(words, word) != words.end() ||
           std::ranges::any_of(prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); });
}

/// The first type or function among template arguments that is no plumbing.
std::string_view operatorAmong(std::string_view arguments) {
    for (std::size_t position = 0; position < arguments.size();) {
        const std::size_t end = identifierEnd(arguments, position);
        const std::string_view word = arguments.substr(position, end - position);
        const std::string_view rest = arguments.substr(end);
        const bool isScope = rest.starts_with("::") && !rest.starts_with("::operator") && !rest.starts_with("::{");
        const bool isCast = position > 0 && arguments[position - 1] != '&' && rest.starts_with(')');
        if (!isScope && !isCast && !isPlumbing(word)) return word;
        position = std::max(end, position + 1);
    }
    return {};
}

/// The runtime's demangler gives up on names of over 1,024 bytes, which CUTLASS and PyTorch exceed. Their identifiers
/// stand in them behind their lengths, and those make a rough name: "scope::name<first, second::third>".
std::string roughlyDemangled(std::string_view mangled) {
    std::string text;
    bool inArguments = false;
    std::size_t lastEnd = none;
    for (std::size_t position = 2; position < mangled.size();) {
        if (!isDigit(mangled[position])) {
            // These are followed by numbers that are no lengths.
            const bool isReference = mangled[position] == 'S' || mangled[position] == 'T';
            const std::size_t end = mangled.find_first_not_of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", position + 1);
            const bool isLiteral = mangled[position] == 'L' && !text.empty();
            if (isReference && end != none && mangled[end] == '_') position = end;
            if (isLiteral) position = std::min(mangled.find('E', position), mangled.size());
            ++position;
            continue;
        }
        const bool adjacent = position == lastEnd;
        std::size_t size = 0;
        for (; position < mangled.size() && isDigit(mangled[position]) && size < mangled.size(); ++position)
            size = (size * 10) + (mangled[position] - '0');
        if (!text.empty()) text += adjacent ? "::" : (std::exchange(inArguments, true) ? ", " : "<");
        text += mangled.substr(position, size);
        lastEnd = position += size;
    }
    return "void " + text + (inArguments ? ">" : "");
}

/// In relocatable device code, nvcc puts "__nv_static_LENGTH_MODULE_" before the name of a static kernel.
std::string_view withoutModule(std::string_view name) {
    constexpr std::string_view prefix = "__nv_static_";
    if (!name.starts_with(prefix)) return name;
    std::size_t length = 0;
    const auto [end, error] = std::from_chars(name.data() + prefix.size(), name.data() + name.size(), length);
    const std::string_view rest = name.substr(end - name.data());
    const bool fits = error == std::errc{} && rest.size() > 2 && length < rest.size() - 2;
    return fits && rest.front() == '_' && rest[length + 1] == '_' ? rest.substr(length + 2) : name;
}

}  // namespace

std::string demangle(std::string_view name) {
    name = withoutModule(name);
    std::string text(name);
    // Without this test the demangler would read a name such as "i" as the type int.
    if (!name.starts_with("_Z") || name.find('\0') != none) return text;
    const std::unique_ptr<char, decltype(&std::free)> plain(
        abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr), &std::free);
    return plain ? plain.get() : text;
}

std::string shortName(std::string_view name) {
    std::string full = demangle(name);
    std::string text = full.starts_with("_Z") && full.size() > 2 && (full[2] == 'N' || isDigit(full[2]))
                           ? roughlyDemangled(full)
                           : full;
    if (text.find_first_of("(< ") == none) return full;
    for (const std::string_view scope : {"(anonymous namespace)::", "<unnamed>::"})
        for (std::size_t at = 0; (at = text.find(scope, at)) != none;) text.erase(at, scope.size());

    const auto function = parseFunction(text);
    if (!function) return full;
    std::string label(function->name);
    const std::string_view what = operatorAmong(function->templateArguments);
    const bool saysNothing =
        label.starts_with("operator") || (what.empty() && (label == "kernel" || label == "Kernel"));
    if (saysNothing && !function->owner.empty()) label.insert(0, std::string(function->owner) + "::");
    if (!what.empty()) label.append("<").append(what).append(">");
    return label;
}

}  // namespace kt
