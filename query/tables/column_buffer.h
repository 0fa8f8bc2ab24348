#pragma once

// One column of one batch of rows, laid out as Arrow specifies.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "query/tables/value_type.h"

namespace kt::query {

/// Arrow's buffers.
struct ColumnData {
    std::size_t nulls = 0;
    std::string validity;  ///< A bit for each row.
    std::string values;    ///< Empty for `Text`.
    std::string offsets;   ///< These two hold the rows of `Text`, and the dictionary of `Label`.
    std::string characters;
};

/// Takes rows in runs of `runRows`, of which only a batch's last may be shorter, and none empty. `of(row)` gives a
/// row's value, or an empty optional for an unknown one.
class ColumnBuffer {
public:
    /// One word has a bit for each.
    static constexpr std::size_t runRows = 64;
    /// So much text in one column should end a batch. Offsets have 32 bits.
    static constexpr std::size_t mostCharacters = std::size_t{32} << 20U;

    explicit ColumnBuffer(ValueType type);

    /// `Value` must be the column's own: `std::int64_t`, `std::int32_t` or `double`. An integer that it cannot hold is
    /// unknown.
    template <class Value, class Row, class Of>
    void addNumbers(std::span<const Row> run, const Of& of) {
        std::array<Value, runRows> values;
        addRun(run, [&](std::size_t at, const Row& row) { return put(of(row), values[at]); });
        append(m_data.values, values.data(), run.size());
    }
    /// The same where equal keys have equal values, and most runs have only one key.
    template <class Value, class Row, class KeyOf, class Of>
    void addSteadyNumbers(std::span<const Row> run, const KeyOf& keyOf, const Of& of) {
        if (!hasOneKey(run, keyOf)) return addNumbers<Value>(run, of);
        Value value{};
        addValidity(put(of(run.front()), value) ? allOf(run.size()) : 0, run.size());
        std::array<Value, runRows> values;
        values.fill(value);
        append(m_data.values, values.data(), run.size());
    }
    template <class Row, class Of>
    void addBooleans(std::span<const Row> run, const Of& of) {
        std::uint64_t values = 0;
        addRun(run, [&](std::size_t at, const Row& row) {
            std::optional<bool> value = of(row);
            values |= std::uint64_t{value.value_or(false)} << at;
            return value.has_value();
        });
        append(m_data.values, &values);
    }
    template <class Row, class Of>
    void addTexts(std::span<const Row> run, const Of& of) {
        std::array<std::int32_t, runRows> ends;
        addRun(run, [&](std::size_t at, const Row& row) {
            const std::optional<std::string> text = of(row);
            if (text) addCharacters(*text);
            ends[at] = static_cast<std::int32_t>(m_data.characters.size());
            return text.has_value();
        });
        append(m_data.offsets, ends.data(), run.size());
    }
    /// Equal keys stand for equal labels, so `textOf(key)` is seldom called. Keys are small. An empty label is unknown.
    template <class Row, class KeyOf, class TextOf>
    void addLabels(std::span<const Row> run, const KeyOf& keyOf, const TextOf& textOf) {
        std::array<std::int32_t, runRows> codes;
        std::int32_t signs = 0;
        const std::span<const std::int32_t> codeOfKey = m_codeOfKey;
        for (std::size_t at = 0; at < run.size(); ++at) {
            const auto key = static_cast<std::uint32_t>(keyOf(run[at]));
            signs |= codes[at] = key < codeOfKey.size() ? codeOfKey[key] : unseen;
        }
        if (signs >= 0) {
            addValidity(allOf(run.size()), run.size());
            return append(m_data.values, codes.data(), run.size());
        }
        addNumbers<std::int32_t>(run, [&](const Row& row) {
            const auto key = keyOf(row);
            const auto index = static_cast<std::uint32_t>(key);
            if (index >= m_codeOfKey.size() || m_codeOfKey[index] == unseen) learn(index, textOf(key));
            return m_codeOfKey[index] == unknown ? std::nullopt : std::optional(m_codeOfKey[index]);
        });
    }

    bool isFull() const { return m_data.characters.size() >= mostCharacters; }
    /// Gives the batch to `spare`, and begins the next in the memory that `spare` had.
    void swapBatch(ColumnData& spare);

private:
    static_assert(std::endian::native == std::endian::little, "a word's low bits are those of the first rows");
    static constexpr std::int32_t unknown = -1;
    static constexpr std::int32_t unseen = -2;

    static std::uint64_t allOf(std::size_t rows) { return ~std::uint64_t{0} >> (runRows - rows); }
    template <class Value>
    static void append(std::string& bytes, const Value* values, std::size_t count = 1) {
        bytes.append(reinterpret_cast<const char*>(values), count * sizeof(Value));
    }
    /// Says whether the value is known.
    template <class Value, class Given>
    static bool put(Given given, Value& value) {
        bool fits = true;
        if constexpr (std::is_integral_v<Value>) fits = std::in_range<Value>(given);
        value = fits ? static_cast<Value>(given) : Value{};
        return fits;
    }
    template <class Value, class Given>
    static bool put(std::optional<Given> given, Value& value) {
        value = {};
        return given && put(*given, value);
    }
    template <class Row, class KeyOf>
    static bool hasOneKey(std::span<const Row> run, const KeyOf& keyOf) {
        return std::ranges::all_of(run, [&, key = keyOf(run.front())](const Row& row) { return keyOf(row) == key; });
    }
    /// `add(position, row)` says whether the row's value is known.
    template <class Row, class Add>
    void addRun(std::span<const Row> run, const Add& add) {
        std::uint64_t known = 0;
        for (std::size_t at = 0; at < run.size(); ++at) known |= std::uint64_t{add(at, run[at])} << at;
        addValidity(known, run.size());
    }
    void addValidity(std::uint64_t known, std::size_t rows);
    void addCharacters(std::string_view text);
    void addOffset();
    void learn(std::uint32_t key, std::string_view text);

    ValueType m_type;
    ColumnData m_data;
    std::vector<std::int32_t> m_codeOfKey;
    std::vector<std::uint32_t> m_seenKeys;
    std::unordered_map<std::string, std::int32_t> m_codeOfText;
};

}  // namespace kt::query
