#include "collector/inject/nvtx/payloads.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "collector/inject/fork_safe_list.h"
#include "collector/wire/arguments.h"

namespace kt::inject::nvtx {
namespace {

constexpr int deepestNesting = 8;
constexpr std::size_t mostArrayItems = 64;

struct Entry {
    std::string name;
    std::uint64_t flags;
    std::uint64_t type;
    std::uint64_t detail;
    std::uint64_t offset;  ///< 0 where it follows the entry before.
};

/// A struct, or an enum.
struct Schema {
    const Domain* domain;
    std::uint64_t id;
    std::size_t bytes = 0;  ///< 0 where not stated.
    std::size_t packing = 8;
    std::vector<Entry> entries;
    std::vector<std::pair<std::uint64_t, std::string>> enumNames;
};

ForkSafeList<Schema> schemas;

const Schema* findSchema(const Domain* domain, std::uint64_t id) {
    return schemas.find([&](const Schema& schema) { return schema.id == id && schema.domain == domain; });
}

std::uint64_t idOrNew(bool given, std::uint64_t id) {
    static std::atomic<std::uint64_t> next{NVTX_PAYLOAD_SCHEMA_ID_DYNAMIC_START};
    return given && id != 0 ? id : next++;
}

enum class Reading : std::uint8_t { Signed, Unsigned, Real, Text, RegisteredText, Skipped };

struct Scalar {
    Reading reading;
    std::size_t bytes;
};

std::optional<Scalar> scalarOf(std::uint64_t type) {
    using enum Reading;
#if defined(__aarch64__)
    constexpr Reading plainChar = Unsigned;  // The program's is, though ours is compiled to be signed.
#else
    constexpr Reading plainChar = Signed;
#endif
#define TYPE(name) NVTX_PAYLOAD_ENTRY_TYPE_##name
    // clang-format off
    switch (type) {
    case TYPE(CHAR): return Scalar{plainChar, 1};
    case TYPE(INT8): return Scalar{Signed, 1};
    case TYPE(SHORT): case TYPE(INT16): return Scalar{Signed, 2};
    case TYPE(INT): case TYPE(INT32): return Scalar{Signed, 4};
    case TYPE(LONG): case TYPE(LONGLONG): case TYPE(INT64): return Scalar{Signed, 8};
    case TYPE(UCHAR): case TYPE(UINT8): case TYPE(BYTE): case TYPE(CHAR8): return Scalar{Unsigned, 1};
    case TYPE(USHORT): case TYPE(UINT16): case TYPE(CHAR16): return Scalar{Unsigned, 2};
    case TYPE(UINT): case TYPE(UINT32): case TYPE(WCHAR): case TYPE(CHAR32): case TYPE(CATEGORY):
    case TYPE(COLOR_ARGB): case TYPE(PID_UINT32): case TYPE(TID_UINT32): return Scalar{Unsigned, 4};
    case TYPE(ULONG): case TYPE(ULONGLONG): case TYPE(UINT64): case TYPE(SIZE): case TYPE(ADDRESS):
    case TYPE(SCOPE_ID): case TYPE(PID_UINT64): case TYPE(TID_UINT64): return Scalar{Unsigned, 8};
    case TYPE(FLOAT): case TYPE(FLOAT32): case TYPE(TF32): return Scalar{Real, 4};
    case TYPE(DOUBLE): case TYPE(FLOAT64): return Scalar{Real, 8};
    case TYPE(CSTRING): case TYPE(CSTRING_UTF8): return Scalar{Text, 1};
    case TYPE(NVTX_REGISTERED_STRING_HANDLE): return Scalar{RegisteredText, 8};
    case TYPE(FLOAT16): case TYPE(BF16): return Scalar{Skipped, 2};
    case TYPE(LONGDOUBLE): case TYPE(FLOAT128): case TYPE(INT128): case TYPE(UINT128): return Scalar{Skipped, 16};
    default: return std::nullopt;
    }
    // clang-format on
#undef TYPE
}

template <class T>
T load(std::string_view bytes) {
    T value{};
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
}

std::optional<wire::Value> valueOf(Reading reading, std::string_view bytes) {
    const auto word = load<std::uint64_t>(bytes);
    const std::size_t unusedBits = 64 - (8 * bytes.size());
    switch (reading) {
    case Reading::Signed: return static_cast<std::int64_t>(word << unusedBits) >> unusedBits;
    case Reading::Unsigned: return word;
    case Reading::Real: return bytes.size() == sizeof(float) ? double{load<float>(bytes)} : load<double>(bytes);
    case Reading::Text: return bytes.substr(0, bytes.find('\0'));
    case Reading::RegisteredText: return registeredText(load<const void*>(bytes));
    case Reading::Skipped: break;
    }
    return std::nullopt;
}

class PayloadReader {
public:
    PayloadReader(const Domain* domain, Label& label) : m_domain(domain), m_label(label) {}

    void readPayload(const nvtxPayloadData_t& payload) {
        const Schema* schema = findSchema(m_domain, payload.schemaId);
        const auto* data = static_cast<const char*>(payload.payload);
        if (!data) return;
        std::size_t size = payload.size;
        if (size == SIZE_MAX) size = schema ? schema->bytes : std::strlen(data);
        const std::string_view bytes(data, size);
        if (schema && !schema->entries.empty()) return readStruct(*schema, bytes, "", 0);
        const std::uint64_t flags = size > 0 ? NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED : 0;
        const auto scalar = scalarOf(payload.schemaId);
        const bool text = scalar && scalar->reading == Reading::Text;
        readStruct({.entries = {{"payload", text ? flags : 0, payload.schemaId, 0, 0}}}, bytes, "", 0);
    }

private:
    void readStruct(const Schema& schema, std::string_view bytes, const std::string& prefix, int depth) {
        std::vector<std::uint64_t> words;  // Of each entry, since one may be the length of a later array.
        std::size_t offset = 0;
        for (const Entry& entry : schema.entries) {
            const Schema* inner = findSchema(m_domain, entry.type);
            const auto scalar = inner ? Scalar{Reading::Unsigned, inner->bytes} : scalarOf(entry.type);
            if (!scalar || scalar->bytes == 0) return;
            const std::uint64_t array = entry.flags & NVTX_PAYLOAD_ENTRY_FLAG_IS_ARRAY;
            const bool text = scalar->reading == Reading::Text;
            const bool pointer =
                (entry.flags & NVTX_PAYLOAD_ENTRY_FLAG_POINTER) != 0 || (text && array == 0 && entry.detail == 0);
            const std::size_t itemBytes = pointer ? sizeof(void*) : scalar->bytes;
            const std::size_t alignment = std::min(inner ? alignmentOf(*inner, depth) : itemBytes, schema.packing);
            offset = entry.offset != 0 ? entry.offset : (offset + alignment - 1) / alignment * alignment;
            if (offset >= bytes.size()) return;

            const std::string_view rest = bytes.substr(offset);
            const std::size_t count = pointer ? 1 : itemCount(entry, text, words, rest, itemBytes);
            if (count > rest.size() / itemBytes) return;
            const std::string_view items = rest.substr(0, count * itemBytes);
            words.push_back(load<std::uint64_t>(items.substr(0, itemBytes)));
            offset += items.size();

            const std::string name = prefix + entry.name;
            if (pointer) {
                const auto* target = load<const char*>(items);
                if (text && target) add(entry, name, std::string_view(target));
            } else if (text || array == 0) {
                readItem(entry, inner, scalar->reading, items, name, depth);
            } else {
                for (std::size_t index = 0; index < std::min(count, mostArrayItems); ++index)
                    readItem(entry, inner, scalar->reading, items.substr(index * itemBytes, itemBytes),
                             name + '[' + std::to_string(index) + ']', depth);
            }
        }
    }

    static std::size_t itemCount(const Entry& entry, bool text, const std::vector<std::uint64_t>& words,
                                 std::string_view rest, std::size_t itemBytes) {
        switch (entry.flags & NVTX_PAYLOAD_ENTRY_FLAG_IS_ARRAY) {
        case 0: return text ? entry.detail : 1;
        case NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_FIXED_SIZE: return entry.detail;
        case NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_LENGTH_INDEX:
            return entry.detail < words.size() ? words[entry.detail] : SIZE_MAX;
        default: break;
        }
        std::size_t count = 1;
        while (count * itemBytes < rest.size() &&
               load<std::uint64_t>(rest.substr((count - 1) * itemBytes, itemBytes)) != 0)
            ++count;
        return count;
    }

    std::size_t alignmentOf(const Schema& schema, int depth) const {
        if (schema.entries.empty() || depth >= deepestNesting) return std::max<std::size_t>(schema.bytes, 1);
        std::size_t alignment = 1;
        for (const Entry& entry : schema.entries) {
            const Schema* inner = findSchema(m_domain, entry.type);
            const std::size_t bytes = scalarOf(entry.type).value_or(Scalar{Reading::Skipped, 8}).bytes;
            alignment = std::max(alignment, inner ? alignmentOf(*inner, depth + 1) : bytes);
        }
        return std::min(alignment, schema.packing);
    }

    void readItem(const Entry& entry, const Schema* inner, Reading reading, std::string_view bytes,
                  const std::string& name, int depth) {
        if (inner && !inner->entries.empty()) {
            if (depth < deepestNesting) readStruct(*inner, bytes, name + '.', depth + 1);
            return;
        }
        if (inner) {
            const auto named = std::ranges::find(inner->enumNames, load<std::uint64_t>(bytes),
                                                 &std::pair<std::uint64_t, std::string>::first);
            if (named != inner->enumNames.end()) return add(entry, name, std::string_view(named->second));
        }
        if (entry.type == NVTX_PAYLOAD_ENTRY_TYPE_COLOR_ARGB) {
            m_label.argb = load<std::uint32_t>(bytes);
        } else if (const auto value = valueOf(reading, bytes)) {
            add(entry, name, *value);
        }
    }

    void add(const Entry& entry, std::string_view name, const wire::Value& value) {
        const auto* text = std::get_if<std::string_view>(&value);
        if (text && (entry.flags & NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE) != 0)
            m_label.text = *text;
        else if ((entry.flags & NVTX_PAYLOAD_ENTRY_FLAG_HIDE) == 0)
            wire::appendArgument(m_label.arguments, name, value);
    }

    const Domain* m_domain;
    Label& m_label;
};

}  // namespace

std::uint64_t registerSchema(const Domain* domain, const nvtxPayloadSchemaAttr_t& attributes) {
    const auto has = [&](std::uint64_t field) { return (attributes.fieldMask & field) != 0; };
    Schema schema{domain, idOrNew(has(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID), attributes.schemaId)};
    const bool isUnion = has(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE) && attributes.type >= NVTX_PAYLOAD_SCHEMA_TYPE_UNION;
    if (isUnion || !attributes.entries) return schema.id;
    if (has(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_STATIC_SIZE)) schema.bytes = attributes.payloadStaticSize;
    if (has(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ALIGNMENT) && attributes.packAlign != 0)
        schema.packing = attributes.packAlign;
    // Without a count, an entry of no type ends the list.
    const std::size_t count = has(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES) ? attributes.numEntries : SIZE_MAX;
    for (std::size_t index = 0; index < count && attributes.entries[index].type != 0; ++index) {
        const nvtxPayloadSchemaEntry_t& entry = attributes.entries[index];
        schema.entries.push_back({entry.name ? entry.name : "field " + std::to_string(index), entry.flags, entry.type,
                                  entry.arrayOrUnionDetail, entry.offset});
    }
    return schema.entries.empty() ? schema.id : schemas.add(std::move(schema)).id;
}

std::uint64_t registerEnum(const Domain* domain, const nvtxPayloadEnumAttr_t& attributes) {
    const auto has = [&](std::uint64_t field) { return (attributes.fieldMask & field) != 0; };
    Schema schema{
        domain, idOrNew(has(NVTX_PAYLOAD_ENUM_ATTR_FIELD_SCHEMA_ID), attributes.schemaId),
        has(NVTX_PAYLOAD_ENUM_ATTR_FIELD_SIZE) ? std::min<std::size_t>(attributes.sizeOfEnum, 8) : sizeof(int)};
    const std::size_t count = has(NVTX_PAYLOAD_ENUM_ATTR_FIELD_NUM_ENTRIES) ? attributes.numEntries : SIZE_MAX;
    for (std::size_t index = 0; attributes.entries && index < count && attributes.entries[index].name; ++index)
        schema.enumNames.emplace_back(attributes.entries[index].value, attributes.entries[index].name);
    return schemas.add(std::move(schema)).id;
}

void readPayloads(const Domain* domain, std::span<const nvtxPayloadData_t> payloads, Label& label) {
    PayloadReader reader(domain, label);
    for (const nvtxPayloadData_t& payload : payloads) reader.readPayload(payload);
}

}  // namespace kt::inject::nvtx
