#include "query/batch_sender.h"

#include <array>
#include <stdexcept>

#include "model/base/out_of_memory.h"
#include "model/base/work_queue.h"
#include "query/protocol.h"

namespace kt::query {
namespace {

/// Sends one piece of each batch. Dictionaries and whatever is the same throughout a track are sent only once, and the
/// reader's batches then share their memory.
class PieceSender {
public:
    bool send(int socket, std::string_view bytes, bool isDictionary) {
        if (m_last == bytes) return protocol::sendNumber(socket, protocol::repeated);
        constexpr std::size_t wordBytes = 8;
        const bool isConstant = bytes.size() <= wordBytes || bytes.starts_with(bytes.substr(wordBytes));
        m_last = isDictionary || isConstant ? std::optional<std::string>(bytes) : std::nullopt;
        return protocol::sendPiece(socket, bytes);
    }

private:
    std::optional<std::string> m_last;
};

class ColumnSender {
public:
    ColumnSender(int socket, ValueType type, bool isFirst)
        : m_socket(socket), m_hasDictionary(type == ValueType::Label), m_isFirst(isFirst) {}

    bool send(std::size_t rows, const ColumnData& column) {
        auto& [validity, values, offsets, characters] = m_pieces;
        return (!m_isFirst || protocol::sendNumber(m_socket, static_cast<std::int64_t>(rows))) &&
               protocol::sendNumber(m_socket, static_cast<std::int64_t>(column.nulls)) &&
               validity.send(m_socket, column.nulls > 0 ? column.validity : std::string_view(), false) &&
               values.send(m_socket, column.values, false) && offsets.send(m_socket, column.offsets, m_hasDictionary) &&
               characters.send(m_socket, column.characters, m_hasDictionary);
    }

private:
    int m_socket;
    bool m_hasDictionary;
    bool m_isFirst;  ///< It begins each batch.
    std::array<PieceSender, protocol::piecesPerColumn> m_pieces;
};

/// Sends batches on another thread while the next are made.
class BatchSender {
public:
    BatchSender(const Relation& relation, int socket) {
        for (const Field& field : relation.fields()) m_senders.emplace_back(socket, field.type, m_senders.empty());
    }

    Status add(std::size_t rows, std::span<ColumnBuffer> columns) {
        for (std::size_t index = 0; index < columns.size(); ++index) {
            if (m_queue.full() && !finishOldest()) return cancelled();
            Sending& sending = m_queue.spare();
            sending.sender = &m_senders[index];
            sending.rows = rows;
            columns[index].swapBatch(sending.column);
            m_queue.push();
        }
        return {};
    }

    Status finish() {
        while (!m_queue.empty())
            if (!finishOldest()) return cancelled();
        return {};
    }

private:
    struct Sending {
        ColumnSender* sender = nullptr;
        std::size_t rows = 0;
        ColumnData column;
        bool sent = false;

        void run() { sent = sender->send(rows, column); }
    };

    bool finishOldest() {
        const bool sent = m_queue.front().sent;
        m_queue.pop();
        return sent;
    }

    std::vector<ColumnSender> m_senders;
    WorkQueue<Sending, 16, JobOrder::OneByOne> m_queue;
};

}  // namespace

void sendBatches(const Relation& relation, int socket, Progress& progress) {
    BatchSender sender(relation, socket);
    const auto write = [&](std::size_t rows, std::span<ColumnBuffer> columns) { return sender.add(rows, columns); };
    const Status status = withinMemory("make the table", [&]() -> Status {
        try {
            return relation.read(write, progress);
        } catch (const std::length_error& error) {
            return fail(error.what());
        }
    });
    if (!sender.finish()) return;
    if (protocol::sendNumber(socket, status ? 0 : protocol::failed) && !status)
        protocol::sendPiece(socket, status.error().message);
}

}  // namespace kt::query
