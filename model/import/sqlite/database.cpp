#include "model/import/sqlite/database.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <filesystem>

#include <fmt/format.h>
#include <sqlite3.h>

#include "model/base/os/paths.h"
#include "model/base/utf8.h"

namespace kt::sqlite {
namespace {

constexpr int maxValueBytes = 256 << 20;

std::string sqlName(std::string_view name) {
    std::string result = "\"";
    for (const char c : name) result.append(c == '"' ? 2 : 1, c);
    return result + '"';
}

/// Immutable, so that SQLite takes no lock and leaves no journal beside the file.
std::string readOnlyUri(const std::string& path) {
    const std::string absolute = os::portableText(os::fullPath(path));
    std::string uri = absolute.starts_with('/') ? "file://" : "file:///";
    for (const char c : absolute) {
        uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02x}", static_cast<int>(c)) : std::string(1, c);
    }
    return uri + "?immutable=1";
}

std::string_view textOf(sqlite3_value* value) {
    const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
    return text == nullptr ? "" : text;
}

/// Gives SQLite's status: SQLITE_DONE where all rows were visited.
template <class Visit>
int query(sqlite3* handle, const std::string& sql, Visit&& visit) {
    sqlite3_stmt* statement = nullptr;
    int status = sqlite3_prepare_v2(handle, sql.c_str(), -1, &statement, nullptr);
    if (status != SQLITE_OK) return status;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW)
        visit([&](int column) { return sqlite3_column_value(statement, column); });
    sqlite3_finalize(statement);
    return status;
}

}  // namespace

Result<std::unique_ptr<Database>> Database::open(const std::string& path, const ImportContext& context) {
    sqlite3* handle = nullptr;
    const int status = sqlite3_open_v2(readOnlyUri(path).c_str(), &handle,
                                       SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
    auto database = std::make_unique<Database>(handle, context);
    if (status != SQLITE_OK) return fail(fmt::format("cannot open {}: {}", context.fileName, sqlite3_errstr(status)));
    for (const int option :
         {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER})
        sqlite3_db_config(handle, option, 0, nullptr);
    // Despite its name, this writes nothing here: it lets SQLite read a file that is shorter than its header says.
    sqlite3_db_config(handle, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, maxValueBytes);
    sqlite3_drop_modules(handle, nullptr);
    sqlite3_exec(handle, "PRAGMA cell_size_check = ON", nullptr, nullptr, nullptr);
    if (Status listed = database->listTables(); !listed) return fail(listed.error());
    return database;
}

Database::~Database() {
    sqlite3_close(m_handle);
}

Status Database::listTables() {
    const int status = query(m_handle, "SELECT name, type = 'table' AND rootpage > 0 FROM sqlite_master", [&](auto at) {
        if (sqlite3_value_int(at(1)) != 0) {
            m_tables.emplace(textOf(at(0)), Table{});
        } else {
            m_views.emplace_back(textOf(at(0)));
        }
    });
    if (status != SQLITE_DONE && m_tables.empty()) {
        return fail(fmt::format("{} is an SQLite database that is damaged or cut off before its list of tables ({})",
                                m_context.fileName, sqlite3_errstr(status)));
    }
    if (status != SQLITE_DONE) markIncomplete("the list of tables is damaged or cut off");
    for (auto& entry : m_tables) {
        // The last row's number is near enough for progress, and unlike a count it takes no time.
        query(m_handle, "SELECT max(_rowid_) FROM " + sqlName(entry.first), [&](auto at) {
            if (sqlite3_value_type(at(0)) != SQLITE_NULL)
                entry.second.estimatedRows = std::max<std::int64_t>(1, sqlite3_value_int64(at(0)));
        });
        m_estimatedRows += static_cast<double>(entry.second.estimatedRows);
    }
    return {};
}

std::vector<std::string> Database::useVersionedTables() {
    std::multimap<std::uint32_t, std::string, std::greater<>> byVersion;
    for (const auto& entry : m_tables) {
        const std::string& name = entry.first;
        const std::size_t suffix = name.rfind("_V");
        if (suffix == std::string::npos) continue;
        std::uint32_t version = 0;
        const char* const end = name.data() + name.size();
        const auto [stop, error] = std::from_chars(name.data() + suffix + 2, end, version);
        if (error == std::errc() && stop == end) byVersion.emplace(version, name);
    }
    std::vector<std::string> passedOver;
    for (const auto& [version, name] : byVersion) {
        Table& plain = m_tables[name.substr(0, name.rfind("_V"))];
        if (plain.estimatedRows > 0) {
            passedOver.push_back(name);
        } else {
            plain = {.estimatedRows = m_tables[name].estimatedRows, .storedName = name};
            m_tables.erase(name);
        }
    }
    return passedOver;
}

std::vector<std::string> Database::unreadTables() const {
    std::vector<std::string> names;
    for (const auto& [name, table] : m_tables) {
        if (!table.read && table.estimatedRows > 0) names.push_back(name);
    }
    return names;
}

void Database::markIncomplete(std::string_view cause) {
    addNotice(m_context, "input-damaged", {{"cause", cause}});
    m_complete = false;
}

Status Database::finish() {
    if (m_context.progress.isCancelled()) return cancelled();
    m_repairs.flush(m_context);
    return {};
}

void Column::reject(std::string_view fault) const {
    constexpr std::size_t shownBytes = 40;
    const std::string problem =
        fmt::format("column '{}' {}, so its value is unknown", m_rows->m_selected[m_index], fault);
    m_rows->m_database.m_repairs.note(problem, [&] {
        return fmt::format("table {}, row {} ('{}')", m_rows->m_table, m_rows->m_row,
                           validUtf8(bytes().substr(0, shownBytes)));
    });
}

bool Column::convert(std::int64_t& number) const {
    // A larger real has lost digits.
    constexpr double largestExact = 0x1p53;
    if (cell().type == Cell::Type::Real) {
        const auto real = std::bit_cast<double>(cell().value);
        if (std::abs(real) <= largestExact && real == std::trunc(real)) {
            number = static_cast<std::int64_t>(real);
            return true;
        }
    } else {
        const std::string_view digits = bytes();
        const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
        if (error == std::errc() && end == digits.end()) return true;
    }
    reject("is not a whole number");
    return false;
}

std::optional<double> Column::real() const {
    const Cell held = cell();
    if (held.type == Cell::Type::Integer) return static_cast<double>(held.value);
    if (held.type == Cell::Type::Real) return std::bit_cast<double>(held.value);
    if (held.type == Cell::Type::Bytes) reject("is not a number");
    return std::nullopt;
}

std::string_view Column::bytes() const {
    const Cell held = cell();
    if (held.type == Cell::Type::Null) return {};
    if (held.type == Cell::Type::Bytes) return std::string_view(m_rows->m_batch.bytes).substr(held.value, held.size);
    m_rows->m_numberText = held.type == Cell::Type::Real ? fmt::to_string(*real()) : fmt::to_string(held.value);
    return m_rows->m_numberText;
}

std::string Column::text() const {
    return validUtf8(bytes());
}

Rows::Rows(Database& database, std::string_view table) : m_database(database), m_table(table) {
    const auto found = database.m_tables.find(table);
    if (found == database.m_tables.end()) {
        m_batch.last = true;
        if (std::erase(database.m_views, m_table) > 0)
            database.markIncomplete(fmt::format("{} is a view or virtual table, and those are never run", table));
        return;
    }
    found->second.read = true;
    if (!found->second.storedName.empty()) m_table = found->second.storedName;
    const std::scoped_lock lock(database.m_handleMutex);
    // This leaves out generated columns, which hold SQL.
    query(database.m_handle, fmt::format("PRAGMA table_info({})", sqlName(m_table)),
          [&](auto at) { m_available.emplace_back(textOf(at(1))); });
}

Rows::~Rows() {
    m_fetches.clear();
    const std::scoped_lock lock(m_database.m_handleMutex);
    sqlite3_finalize(m_statement);
}

Column Rows::operator()(std::string_view name, std::string_view otherName) {
    for (const std::string_view wanted : {name, otherName}) {
        if (wanted.empty() || std::ranges::find(m_available, wanted) == m_available.end()) continue;
        m_selected.emplace_back(wanted);
        return {*this, static_cast<int>(m_selected.size()) - 1};
    }
    return {*this, -1};
}

bool Rows::next() {
    if (m_rowInBatch == m_batch.rowCount && !nextBatch()) {
        if (std::exchange(m_batch.damaged, false)) {
            m_database.m_complete = false;
            m_database.m_repairs.note("the database is damaged or cut off, so the rest of the table is missing",
                                      [&] { return fmt::format("table {}, after row {}", m_table, m_row); });
        }
        return false;
    }
    m_cells = m_batch.cells.data() + (m_rowInBatch++ * m_selected.size());
    ++m_row;
    return true;
}

void Rows::Fetch::run() {
    // SQLite would begin the table again.
    if (rows->m_fetchedAll) return;
    const std::scoped_lock lock(rows->m_database.m_handleMutex);
    if (rows->m_statement == nullptr) {
        std::string sql = "SELECT ";
        for (const std::string& name : rows->m_selected) sql += sqlName(name) + ", ";
        sql += fmt::format("NULL FROM {} NOT INDEXED", sqlName(rows->m_table));
        sqlite3_prepare_v2(rows->m_database.m_handle, sql.c_str(), -1, &rows->m_statement, nullptr);
    }
    batch.fetch(rows->m_statement, rows->m_selected.size());
    rows->m_fetchedAll = batch.last;
}

bool Rows::nextBatch() {
    const double done = static_cast<double>(m_database.m_rowsRead) / m_database.m_estimatedRows;
    if (m_batch.last || !m_database.m_context.progress.report(std::min(1.0, done))) return false;
    for (; !m_fetches.full(); m_fetches.push()) m_fetches.spare().rows = this;
    std::swap(m_batch, m_fetches.front().batch);
    m_fetches.pop();
    m_rowInBatch = 0;
    m_database.m_rowsRead += m_batch.rowCount;
    return m_batch.rowCount > 0;
}

void Rows::skip(std::string_view problem) {
    note(problem);
    m_database.m_complete = false;
}

void Rows::note(std::string_view problem) {
    m_database.m_repairs.note(problem, [&] { return fmt::format("table {}, row {}", m_table, m_row); });
}

}  // namespace kt::sqlite
