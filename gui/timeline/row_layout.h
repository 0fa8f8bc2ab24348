#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gui/timeline/rows.h"
#include "model/session/row_choices.h"

namespace kt::gui {

/// A row at its place, in pixels from the top of the rows' area.
struct PlacedRow {
    std::size_t row = 0;
    int top = 0;
    int height = 0;
    int stripPitch = 0;     ///< From one strip's top to the next one's.
    int captionHeight = 0;  ///< Of the room under its strips, for the label of a mark.
    bool folded = false;
    bool pinned = false;  ///< It stays at the top, by the user's choice or not.

    static constexpr int padding = 1;
    int bottom() const { return top + height; }
    int stripTop(std::size_t strip) const { return top + padding + static_cast<int>(strip) * stripPitch; }
    int stripHeight() const { return stripPitch > 2 ? stripPitch - 1 : stripPitch; }
};

/// Which rows show and where. What the user folded, pinned, hid and resized is kept by key, so it outlasts new
/// snapshots. The rest follows the room: the main rows unfold as far as they all stay in view.
class RowLayout {
public:
    const std::vector<Row>& rows() const { return m_rows; }
    void setRows(std::vector<Row> rows);
    /// Drops the rows and what the user did to them, but not the filter.
    void reset();
    std::optional<std::size_t> find(const std::string& key) const;
    std::optional<std::size_t> rowOf(TrackId track) const;

    /// The height of one strip with its text, and of the area in which the rows scroll.
    void setGeometry(int linePx, int heightPx);

    bool isFolded(std::size_t row) const;
    void setFolded(std::size_t row, bool folded);
    /// Folds the outermost groups, or unfolds every row.
    void setAllFolded(bool folded);
    bool isPinned(std::size_t row) const;
    void setPinned(std::size_t row, bool pinned);
    void hide(std::size_t row);
    void showHidden();
    std::size_t hiddenCount() const { return m_hidden.size(); }
    /// Makes a row about this high, or with none as high as it was at first.
    void setHeight(std::size_t row, std::optional<int> heightPx);
    void resetHeights();
    bool hasHeights() const { return !m_pitches.empty(); }
    RowChoices choices() const { return {m_folded, m_pinned, m_hidden, m_pitches}; }
    /// The same, with the rows that are folded or not only for the room that there is now.
    RowChoices choicesAsShown() const;
    void setChoices(const RowChoices& choices);
    /// Keeps the rows whose title holds the text, with their groups and their children.
    void setFilter(std::string text);
    const std::string& filter() const { return m_filter; }
    /// Unfolds and unhides whatever keeps a row from showing, drops a filter that does, and scrolls to it.
    void reveal(std::size_t row, std::size_t strip = 0);
    /// Gives these rows room for a caption, and brings them all into view. Where scrolling cannot, they are lifted to
    /// the top for as long as they are marked. The user's choices stay as they are.
    void setMarked(std::set<std::string> keys);

    int scroll() const { return m_scroll; }
    int maxScroll() const;
    void setScroll(int scroll);

    /// The rows that show, from top to bottom whether in view or not: the pinned ones, then the others.
    std::vector<PlacedRow> shown() const;
    /// Those in view, in the order of painting: pinned rows and the heading of the topmost group cover the others.
    std::vector<PlacedRow> inView() const;
    std::optional<PlacedRow> at(int y) const;
    /// The place of a row, or of the folded group that holds it. It may be out of view.
    std::optional<PlacedRow> placeOf(std::size_t row) const;
    int pinnedHeight() const { return m_pinnedRows.empty() ? 0 : m_pinnedRows.back().bottom(); }
    /// That of the heading which stays over a row while it scrolls.
    int stickyHeightOver(std::size_t row) const;

private:
    void update();
    void fitMainRows();
    void showMarked();
    /// At the top of nothing, and without the user's choices.
    PlacedRow measure(std::size_t row, bool folded) const;
    bool staysOnTop(std::size_t row) const;
    std::size_t rootOf(std::size_t row) const;
    std::vector<bool> keptByFilter() const;
    void append(std::vector<PlacedRow>& list, std::size_t row, bool pinned) const;
    PlacedRow scrolled(PlacedRow place) const;
    const PlacedRow* scrollingPlaceOf(std::size_t row) const;

    std::vector<Row> m_rows;
    std::map<std::string, bool> m_folded;
    std::set<std::string> m_pinned;
    std::set<std::string> m_hidden;
    std::map<std::string, int> m_pitches;
    std::set<std::string> m_marked;
    bool m_liftsMarked = false;
    std::vector<bool> m_opened;  ///< By row: there is room for it.
    std::string m_filter;
    int m_linePx = 20;
    int m_pitchPx = 20;  ///< A little less than a line where that makes the main rows fit.
    int m_heightPx = 0;
    int m_scroll = 0;
    std::vector<PlacedRow> m_pinnedRows;
    std::vector<PlacedRow> m_scrollingRows;
};

}  // namespace kt::gui
