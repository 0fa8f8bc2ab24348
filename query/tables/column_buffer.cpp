#include "query/tables/column_buffer.h"

#include <stdexcept>

#include "model/base/utf8.h"

namespace kt::query {

ColumnBuffer::ColumnBuffer(ValueType type) : m_type(type) {
    addOffset();
}

void ColumnBuffer::swapBatch(ColumnData& spare) {
    std::swap(m_data, spare);
    m_data.nulls = 0;
    m_data.validity.clear();
    m_data.values.clear();
    m_data.values.reserve(spare.values.size());
    // Readers go through the whole dictionary for each batch, so it is kept only while it is small beside one.
    constexpr std::size_t mostLabels = 16'384;
    if (m_type == ValueType::Label && m_codeOfText.size() < mostLabels &&
        spare.characters.size() < mostCharacters / 4) {
        m_data.offsets = spare.offsets;
        m_data.characters = spare.characters;
        return;
    }
    m_data.offsets.clear();
    m_data.characters.clear();
    addOffset();
    m_codeOfText.clear();
    for (const std::uint32_t key : m_seenKeys) m_codeOfKey[key] = unseen;
    m_seenKeys.clear();
}

void ColumnBuffer::addValidity(std::uint64_t known, std::size_t rows) {
    m_data.nulls += rows - static_cast<std::size_t>(std::popcount(known));
    append(m_data.validity, &known);
}

void ColumnBuffer::addCharacters(std::string_view text) {
    m_data.characters += validUtf8(text);
    if (!std::in_range<std::int32_t>(m_data.characters.size()))
        throw std::length_error("a few rows of this trace hold more than 2 GB of text");
}

void ColumnBuffer::addOffset() {
    const auto offset = static_cast<std::int32_t>(m_data.characters.size());
    append(m_data.offsets, &offset);
}

void ColumnBuffer::learn(std::uint32_t key, std::string_view text) {
    if (key >= m_codeOfKey.size()) m_codeOfKey.resize(std::size_t{key} + 1, unseen);
    m_seenKeys.push_back(key);
    m_codeOfKey[key] = unknown;
    if (text.empty()) return;
    const auto [entry, isNew] =
        m_codeOfText.try_emplace(validUtf8(text), static_cast<std::int32_t>(m_codeOfText.size()));
    m_codeOfKey[key] = entry->second;
    if (!isNew) return;
    addCharacters(entry->first);
    addOffset();
}

}  // namespace kt::query
