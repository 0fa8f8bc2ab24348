#include "gui/timeline/row_layout.h"

#include <algorithm>
#include <utility>

#include "model/base/text.h"

namespace kt::gui {
namespace {

constexpr int lowestPitchPx = 4;
constexpr int highestPitchPx = 400;

}  // namespace

void RowLayout::setRows(std::vector<Row> rows) {
    // Rows that appear above the view must not push away what the user is looking at.
    const auto top = std::ranges::upper_bound(m_scrollingRows, m_scroll, {}, &PlacedRow::bottom);
    const bool anchored = m_scroll > 0 && top != m_scrollingRows.end();
    const std::string anchor = anchored ? m_rows[top->row].key : "";
    const int offset = anchored ? m_scroll - top->top : 0;

    m_rows = std::move(rows);
    fitMainRows();
    update();
    if (const auto row = anchored ? find(anchor) : std::nullopt) {
        if (const PlacedRow* place = scrollingPlaceOf(*row)) setScroll(place->top + offset);
    }
}

void RowLayout::reset() {
    m_rows.clear();
    m_folded.clear();
    m_pinned.clear();
    m_hidden.clear();
    m_pitches.clear();
    m_marked.clear();
    update();
}

std::optional<std::size_t> RowLayout::find(const std::string& key) const {
    const auto found = std::ranges::find(m_rows, key, &Row::key);
    return found == m_rows.end() ? std::nullopt : std::optional<std::size_t>(found - m_rows.begin());
}

std::optional<std::size_t> RowLayout::rowOf(TrackId track) const {
    const auto found = std::ranges::find(m_rows, std::optional(track), &Row::track);
    return found == m_rows.end() ? std::nullopt : std::optional<std::size_t>(found - m_rows.begin());
}

void RowLayout::setGeometry(int linePx, int heightPx) {
    m_linePx = linePx;
    m_heightPx = heightPx;
    showMarked();
}

bool RowLayout::isFolded(std::size_t row) const {
    if (!m_rows[row].foldable() || (!m_filter.empty() && m_rows[row].hasChildren)) return false;
    const auto chosen = m_folded.find(m_rows[row].key);
    return chosen == m_folded.end() ? m_rows[row].foldedAtFirst && !m_opened[row] : chosen->second;
}

void RowLayout::setFolded(std::size_t row, bool folded) {
    m_folded[m_rows[row].key] = folded;
    update();
}

void RowLayout::setAllFolded(bool folded) {
    for (const Row& row : m_rows) {
        if (row.foldable() && (!folded || !row.parent)) m_folded[row.key] = folded;
    }
    update();
}

bool RowLayout::isPinned(std::size_t row) const {
    return m_pinned.contains(m_rows[row].key);
}

void RowLayout::setPinned(std::size_t row, bool pinned) {
    if (pinned && m_rows[row].pinnable()) {
        m_pinned.insert(m_rows[row].key);
    } else {
        m_pinned.erase(m_rows[row].key);
    }
    update();
}

void RowLayout::hide(std::size_t row) {
    m_pinned.erase(m_rows[row].key);
    m_hidden.insert(m_rows[row].key);
    update();
}

void RowLayout::showHidden() {
    m_hidden.clear();
    update();
}

void RowLayout::setHeight(std::size_t row, std::optional<int> heightPx) {
    const Row& content = m_rows[row];
    if (heightPx) {
        const int stripsPx = *heightPx - measure(row, false).captionHeight - 2 * PlacedRow::padding;
        m_pitches[content.key] = std::clamp(stripsPx / content.lines(), lowestPitchPx, highestPitchPx);
        if (content.squeezes() && isFolded(row)) m_folded[content.key] = false;
    } else {
        m_pitches.erase(content.key);
    }
    update();
}

void RowLayout::resetHeights() {
    m_pitches.clear();
    update();
}

RowChoices RowLayout::choicesAsShown() const {
    RowChoices shown = choices();
    for (std::size_t row = 0; row < m_rows.size() && m_rows[row].isMain; ++row)
        if (const Row& content = m_rows[row]; content.foldable() && content.foldedAtFirst && content.opensWithRoom)
            shown.folded.try_emplace(content.key, !m_opened[row]);
    return shown;
}

void RowLayout::setChoices(const RowChoices& choices) {
    m_folded = choices.folded;
    m_pinned = choices.pinned;
    m_hidden = choices.hidden;
    m_pitches = choices.heightsPx;
    update();
}

void RowLayout::setFilter(std::string text) {
    m_filter = std::move(text);
    m_scroll = 0;
    update();
}

void RowLayout::reveal(std::size_t row, std::size_t strip) {
    if (staysOnTop(row)) return;
    if (!scrollingPlaceOf(row)) {
        if (!keptByFilter()[row]) m_filter.clear();
        for (std::optional at = row; at; at = m_rows[*at].parent) {
            m_hidden.erase(m_rows[*at].key);
            if (at != row) m_folded[m_rows[*at].key] = false;
        }
        update();
    }
    const PlacedRow& place = *scrollingPlaceOf(row);
    const int room = m_heightPx - pinnedHeight();
    const int heading = stickyHeightOver(row);
    const bool fits = place.height + heading <= room;
    const int top = fits ? place.top : place.stripTop(strip);
    const int bottom = fits ? place.bottom() : place.stripTop(strip + 1);
    setScroll(std::min(std::max(m_scroll, bottom - room), top - heading));
}

std::size_t RowLayout::rootOf(std::size_t row) const {
    while (m_rows[row].parent) row = *m_rows[row].parent;
    return row;
}

int RowLayout::stickyHeightOver(std::size_t row) const {
    const PlacedRow* heading = m_rows[row].parent ? scrollingPlaceOf(rootOf(row)) : nullptr;
    return heading ? heading->height : 0;
}

void RowLayout::setMarked(std::set<std::string> keys) {
    if (keys.empty() && m_marked.empty()) return;
    m_marked = std::move(keys);
    showMarked();
}

void RowLayout::showMarked() {
    m_liftsMarked = false;
    fitMainRows();
    update();
    std::optional<int> top;
    int bottom = 0;
    for (const std::string& key : m_marked) {
        const auto row = find(key);
        if (!row || isPinned(*row)) continue;
        const PlacedRow* place = scrollingPlaceOf(*row);
        m_liftsMarked |= !place;
        if (!place) continue;
        top = std::min(top.value_or(place->top), place->top - stickyHeightOver(*row));
        bottom = std::max(bottom, place->bottom());
    }
    const int room = m_heightPx - pinnedHeight();
    m_liftsMarked |= top && bottom - *top > room;
    if (m_liftsMarked) return update();
    if (top) setScroll(bottom <= room ? 0 : std::min(std::max(m_scroll, bottom - room), *top));
}

int RowLayout::maxScroll() const {
    return m_scrollingRows.empty() ? 0 : std::max(0, m_scrollingRows.back().bottom() + pinnedHeight() - m_heightPx);
}

void RowLayout::setScroll(int scroll) {
    m_scroll = std::clamp(scroll, 0, maxScroll());
}

std::vector<bool> RowLayout::keptByFilter() const {
    std::vector<bool> kept(m_rows.size(), true);
    if (m_filter.empty()) return kept;
    for (std::size_t row = 0; row < m_rows.size(); ++row) {
        const auto parent = m_rows[row].parent;
        kept[row] = (parent && kept[*parent]) || containsIgnoringCase(m_rows[row].title, m_filter);
    }
    for (std::size_t row = m_rows.size(); row-- > 0;) {
        if (kept[row] && m_rows[row].parent) kept[*m_rows[row].parent] = true;
    }
    return kept;
}

PlacedRow RowLayout::measure(std::size_t row, bool folded) const {
    const Row& content = m_rows[row];
    PlacedRow place{.row = row, .stripPitch = m_pitchPx, .folded = folded};
    if (content.kind == RowKind::Counter) place.stripPitch = m_pitchPx * 8 / 5;
    if (content.kind == RowKind::Group && !content.parent) place.stripPitch += 4;
    if (content.squeezes() && folded) place.stripPitch = std::clamp(2 * m_pitchPx / content.lines(), 1, 6);
    if (m_marked.contains(content.key)) place.captionHeight = m_linePx + 3;
    place.height =
        std::max(content.lines() * place.stripPitch, m_pitchPx) + 2 * PlacedRow::padding + place.captionHeight;
    return place;
}

// The user's choices are left out, or unfolding one row would fold another.
void RowLayout::fitMainRows() {
    const auto count = static_cast<std::size_t>(std::ranges::find(m_rows, false, &Row::isMain) - m_rows.begin());
    m_opened.assign(m_rows.size(), false);
    std::vector<bool> open(count);
    const auto fits = [&] {
        int heightPx = 0;
        for (std::size_t row = 0; row < count; ++row) {
            const bool shows = !m_rows[row].parent || open[*m_rows[row].parent];
            open[row] = shows && (!m_rows[row].foldedAtFirst || m_opened[row]);
            if (shows) heightPx += measure(row, !open[row]).height;
        }
        return heightPx <= m_heightPx;
    };
    constexpr int mostTighteningPx = 3;
    for (m_pitchPx = m_linePx; !fits() && m_pitchPx > m_linePx - mostTighteningPx;) --m_pitchPx;
    // More rows tell more than taller ones.
    for (const bool groups : {true, false}) {
        for (std::size_t row = 0; row < count; ++row) {
            const Row& content = m_rows[row];
            if (!content.foldedAtFirst || !content.opensWithRoom || content.hasChildren != groups) continue;
            m_opened[row] = true;
            m_opened[row] = fits();
        }
    }
}

void RowLayout::append(std::vector<PlacedRow>& list, std::size_t row, bool pinned) const {
    const Row& content = m_rows[row];
    PlacedRow place = measure(row, isFolded(row));
    place.top = list.empty() ? 0 : list.back().bottom();
    place.pinned = pinned;
    if (const auto chosen = m_pitches.find(content.key);
        chosen != m_pitches.end() && !(place.folded && content.squeezes())) {
        place.stripPitch = std::clamp(chosen->second, lowestPitchPx, highestPitchPx);
        const int stripsPx = std::max(content.lines() * place.stripPitch, m_linePx * 4 / 5);  // Room for the title.
        place.height = stripsPx + 2 * PlacedRow::padding + place.captionHeight;
    }
    list.push_back(place);
}

bool RowLayout::staysOnTop(std::size_t row) const {
    const Row& content = m_rows[row];
    return isPinned(row) || (m_liftsMarked && m_marked.contains(content.key)) ||
           (content.kind == RowKind::Steps && !m_hidden.contains(content.key));
}

void RowLayout::update() {
    m_pinnedRows.clear();
    m_scrollingRows.clear();
    const std::vector<bool> kept = keptByFilter();
    std::vector<bool> open(m_rows.size());
    for (std::size_t row = 0; row < m_rows.size(); ++row) {
        const Row& content = m_rows[row];
        const bool shows = kept[row] && (!content.parent || open[*content.parent]) && !m_hidden.contains(content.key);
        if (staysOnTop(row)) {
            append(m_pinnedRows, row, true);
        } else if (shows) {
            append(m_scrollingRows, row, false);
        }
        open[row] = shows && !isFolded(row);
    }
    setScroll(m_scroll);
}

PlacedRow RowLayout::scrolled(PlacedRow place) const {
    place.top += pinnedHeight() - m_scroll;
    return place;
}

const PlacedRow* RowLayout::scrollingPlaceOf(std::size_t row) const {
    const auto found = std::ranges::lower_bound(m_scrollingRows, row, {}, &PlacedRow::row);
    return found != m_scrollingRows.end() && found->row == row ? &*found : nullptr;
}

std::vector<PlacedRow> RowLayout::shown() const {
    std::vector<PlacedRow> places = m_pinnedRows;
    for (const PlacedRow& place : m_scrollingRows) places.push_back(scrolled(place));
    return places;
}

std::vector<PlacedRow> RowLayout::inView() const {
    std::vector<PlacedRow> places;
    auto next = std::ranges::upper_bound(m_scrollingRows, m_scroll, {}, &PlacedRow::bottom);
    for (; next != m_scrollingRows.end() && scrolled(*next).top < m_heightPx; ++next) places.push_back(scrolled(*next));

    const auto root = places.empty() || m_scroll == 0 ? std::nullopt : std::optional(rootOf(places.front().row));
    if (root && scrollingPlaceOf(*root)) {
        PlacedRow heading = *scrollingPlaceOf(*root);
        heading.top = pinnedHeight();
        // The next group's heading pushes this one out.
        for (const PlacedRow& place : places) {
            if (place.row > *root && !m_rows[place.row].parent) {
                heading.top = std::min(heading.top, place.top - heading.height);
            }
        }
        places.push_back(heading);
    }
    places.insert(places.end(), m_pinnedRows.begin(), m_pinnedRows.end());
    return places;
}

std::optional<PlacedRow> RowLayout::at(int y) const {
    std::optional<PlacedRow> found;
    for (const PlacedRow& place : inView()) {
        if (place.top <= y && y < place.bottom()) found = place;
    }
    return found;
}

std::optional<PlacedRow> RowLayout::placeOf(std::size_t row) const {
    if (const auto pinned = std::ranges::find(m_pinnedRows, row, &PlacedRow::row); pinned != m_pinnedRows.end()) {
        return *pinned;
    }
    for (std::optional at = row; at; at = m_rows[*at].parent) {
        if (const PlacedRow* place = scrollingPlaceOf(*at)) {
            return at == row || place->folded ? std::optional(scrolled(*place)) : std::nullopt;
        }
    }
    return std::nullopt;
}

}  // namespace kt::gui
