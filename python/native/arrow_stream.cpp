// Hands the batches that come over a socket to pandas, Polars or DuckDB, which keep their memory as it is.

#include <array>
#include <atomic>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/base/os/memory.h"
#include "python/native/arrow_abi.h"
#include "query/protocol.h"
#include "query/tables/value_type.h"

// From Python's stable ABI. The interpreter that loads this library has them.
extern "C" {
void* PyCapsule_New(void* pointer, const char* name, void (*destructor)(void*));
void* PyCapsule_GetPointer(void* capsule, const char* name);
const char* PyCapsule_GetName(void* capsule);
int PyGILState_Ensure();
void PyGILState_Release(int state);
int PyOS_InterruptOccurred();
void PyErr_SetInterrupt();
unsigned long PyThread_get_thread_ident();
}

namespace kt::python {
namespace {

namespace protocol = query::protocol;
using query::ValueType;

struct Field {
    std::string name;
    ValueType type;
};

std::atomic<std::uint64_t> mainThread;

/// Whether Ctrl-C was pressed. Python will still raise KeyboardInterrupt when it next runs.
bool isInterrupted() {
    if (PyThread_get_thread_ident() != mainThread) return false;  // Only the main thread is told.
    const int state = PyGILState_Ensure();
    const bool interrupted = PyOS_InterruptOccurred() != 0;
    if (interrupted) PyErr_SetInterrupt();
    PyGILState_Release(state);
    return interrupted;
}

/// Owns what a schema or an array points to. Its reader may have moved any child away.
template <class Node>
struct Parts {
    std::vector<Node> children;
    std::vector<Node*> pointers;
    Node dictionary{};
    std::string format;
    std::string name;
    std::vector<std::shared_ptr<void>> memory;
    std::vector<const void*> buffers;

    Node made() {
        for (Node& child : children) pointers.push_back(&child);
        return {.childCount = std::ssize(children),
                .children = pointers.data(),
                .dictionary = dictionary.release != nullptr ? &dictionary : nullptr,
                .release = release,
                .owner = this};
    }

    static void release(Node* node) {
        const std::unique_ptr<Parts> parts(static_cast<Parts*>(node->owner));
        for (Node& child : parts->children)
            if (child.release != nullptr) child.release(&child);
        if (parts->dictionary.release != nullptr) parts->dictionary.release(&parts->dictionary);
        node->release = nullptr;
    }
};

ArrowSchema makeSchema(Parts<ArrowSchema> given) {
    auto* parts = new Parts<ArrowSchema>(std::move(given));
    ArrowSchema schema = parts->made();
    schema.format = parts->format.c_str();
    schema.name = parts->name.c_str();
    schema.flags = arrowNullable;
    return schema;
}

ArrowSchema schemaOf(const std::vector<Field>& fields) {
    Parts<ArrowSchema> table{.format = "+s"};
    for (const auto& [name, type] : fields) {
        table.children.push_back(
            type == ValueType::Label
                ? makeSchema({.dictionary = makeSchema({.format = "u"}), .format = "i", .name = name})
                : makeSchema({.format = {static_cast<char>(type)}, .name = name}));
    }
    return makeSchema(std::move(table));
}

ArrowArray makeArray(std::int64_t length, std::int64_t nulls, Parts<ArrowArray> given) {
    auto* parts = new Parts<ArrowArray>(std::move(given));
    for (const std::shared_ptr<void>& memory : parts->memory) parts->buffers.push_back(memory.get());
    ArrowArray array = parts->made();
    array.length = length;
    array.nullCount = nulls;
    array.bufferCount = std::ssize(parts->buffers);
    array.buffers = parts->buffers.data();
    return array;
}

std::shared_ptr<void> allocate(std::size_t bytes) {
    constexpr std::size_t cacheLine = 64;
    constexpr std::size_t hugePage = std::size_t{2} << 20U;
    // Faulting in small pages would take longer than all else.
    const bool isHuge = bytes > 0 && bytes % hugePage == 0;
    const std::align_val_t alignment{isHuge ? hugePage : cacheLine};
    void* memory = operator new((std::max(bytes, cacheLine) + cacheLine - 1) / cacheLine * cacheLine, alignment);
    if (isHuge) os::adviseHugePages(memory, bytes);
    return {memory, [alignment](void* held) { operator delete(held, alignment); }};
}

class Stream {
public:
    Stream(int socket, std::vector<Field> fields)
        : m_socket(socket), m_fields(std::move(fields)), m_columns(m_fields.size()) {}

    static ArrowArrayStream exported(std::unique_ptr<Stream> stream) {
        return {
            .getSchema =
                [](ArrowArrayStream* self, ArrowSchema* out) {
                    return attempt(self, [&](Stream& it) { *out = schemaOf(it.m_fields); });
                },
            .getNext = [](ArrowArrayStream* self,
                          ArrowArray* out) { return attempt(self, [&](Stream& it) { *out = it.next(); }); },
            .getLastError = [](ArrowArrayStream* self) { return static_cast<Stream*>(self->owner)->m_error.c_str(); },
            .release =
                [](ArrowArrayStream* self) {
                    delete static_cast<Stream*>(self->owner);
                    self->release = nullptr;
                },
            .owner = stream.release()};
    }

private:
    struct Piece {
        std::shared_ptr<void> memory;
        std::int64_t size = 0;
    };
    struct Column {
        std::int64_t nulls = 0;
        std::array<Piece, protocol::piecesPerColumn> pieces;
    };

    /// After an error the place in the socket is lost, so every later call fails too.
    template <class Work>
    static int attempt(ArrowArrayStream* self, const Work& work) {
        Stream& stream = *static_cast<Stream*>(self->owner);
        try {
            if (stream.m_error.empty()) work(stream);
        } catch (const std::bad_alloc&) {
            stream.m_error = "there is not enough memory for the table";
        } catch (const std::exception& error) {
            stream.m_error = error.what();
        }
        if (stream.m_error.empty()) return 0;
        stream.m_socket = os::Socket();
        return EIO;
    }

    void receive(void* bytes, std::size_t size) const {
        if (protocol::receiveBytes(m_socket.get(), bytes, size, isInterrupted)) return;
        throw std::runtime_error(isInterrupted() ? "interrupted" : "the kerneltrail process that held the trace ended");
    }

    std::int64_t receiveNumber() const {
        std::int64_t number = 0;
        receive(&number, sizeof number);
        return number;
    }

    void receiveColumn(Column& column) const {
        column.nulls = receiveNumber();
        for (Piece& piece : column.pieces) {
            const std::int64_t size = receiveNumber();
            if (size == protocol::repeated) continue;
            piece = {allocate(size), size};
            receive(piece.memory.get(), size);
        }
    }

    static ArrowArray arrayOf(const Column& column, ValueType type, std::int64_t rows) {
        const auto& [bits, values, offsets, characters] = column.pieces;
        const std::shared_ptr<void> validity = column.nulls > 0 ? bits.memory : nullptr;
        if (type == ValueType::Text)
            return makeArray(rows, column.nulls, {.memory = {validity, offsets.memory, characters.memory}});
        Parts<ArrowArray> parts{.memory = {validity, values.memory}};
        if (type == ValueType::Label) {
            const std::int64_t labels = (offsets.size / std::int64_t{sizeof(std::int32_t)}) - 1;
            parts.dictionary = makeArray(labels, 0, {.memory = {nullptr, offsets.memory, characters.memory}});
        }
        return makeArray(rows, column.nulls, std::move(parts));
    }

    ArrowArray next() {
        if (!m_socket) return {};
        if (isInterrupted()) throw std::runtime_error("interrupted");
        const std::int64_t rows = receiveNumber();
        if (rows == protocol::failed)
            throw std::runtime_error(protocol::receivePiece(m_socket.get(), isInterrupted).value_or("interrupted"));
        if (rows == 0) {
            m_socket = os::Socket();
            return {};
        }
        for (Column& column : m_columns) receiveColumn(column);
        Parts<ArrowArray> batch{.memory = {nullptr}};
        for (std::size_t index = 0; index < m_columns.size(); ++index)
            batch.children.push_back(arrayOf(m_columns[index], m_fields[index].type, rows));
        return makeArray(rows, 0, std::move(batch));
    }

    os::Socket m_socket;  ///< Closed at the table's end.
    std::vector<Field> m_fields;
    std::vector<Column> m_columns;  ///< Of the last batch.
    std::string m_error;
};

/// `types` has the letter of a `ValueType` for each name.
std::vector<Field> fieldsOf(const char* const* names, std::string_view types) {
    std::vector<Field> fields;
    for (const char type : types) fields.push_back({*names++, static_cast<ValueType>(type)});
    return fields;
}

template <class Node>
void* capsuleOf(Node node, const char* name) {
    return PyCapsule_New(new Node(node), name, [](void* capsule) {
        const std::unique_ptr<Node> held(static_cast<Node*>(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule))));
        if (held->release != nullptr) held->release(held.get());
    });
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void* kerneltrailSchema(const char* const* names, const char* types) {
    return capsuleOf(schemaOf(fieldsOf(names, types)), "arrow_schema");
}

/// Takes over the socket.
extern "C" [[gnu::visibility("default")]] void* kerneltrailStream(const char* const* names, const char* types,
                                                                  int socket, std::uint64_t pythonsMainThread) {
    mainThread = pythonsMainThread;
    return capsuleOf(Stream::exported(std::make_unique<Stream>(socket, fieldsOf(names, types))), "arrow_array_stream");
}

}  // namespace kt::python
