#include "gui/session/run_store.h"

#include <map>
#include <set>

#include "gui/common/text.h"
#include "gui/session/drafts.h"
#include "gui/session/session_document.h"
#include "gui/shell/recent_files.h"
#include "model/base/os/paths.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/session/run_files.h"

namespace kt::gui {
namespace {

std::set<const SessionDocument*>& openDocuments() {
    static std::set<const SessionDocument*> documents;
    return documents;
}

/// Where runs go whose session lies in a folder that takes none.
std::filesystem::path spareRunsFolder() {
    return draftFolder().toStdString() + "/runs";
}

struct BroughtRuns {
    std::map<std::string, std::string> places;
    std::string problem;
    OtherSessions others;
};

}  // namespace

RunStore::RunStore(SessionDocument* document) : m_document(document) {
    openDocuments().insert(document);
}

RunStore::~RunStore() {
    openDocuments().erase(m_document);
}

OtherSessions RunStore::otherSessions() const {
    const std::filesystem::path file = m_document->path();
    const std::string drafts = draftFolder().toStdString();
    OtherSessions others{.stored = {file.parent_path(), drafts}, .draftFolder = drafts, .ownFile = file};
    for (const SessionDocument* document : openDocuments())
        if (document->path() != m_document->path()) others.open.push_back(document->session());
    for (const RecentEntry& entry : recentEntries())
        if (entry.isSession) others.stored.emplace_back(entry.paths.front());
    return others;
}

void RunStore::takeRunsAlong(const std::filesystem::path& formerFile, bool wasDraft) {
    m_formerFolders.insert(m_formerFolders.end(), {runsFolderOf(formerFile), spareRunsFolder()});
    m_leftDraft |= wasDraft;
    if (m_document->recording())
        connect(m_document->recording(), &Recording::finished, this, &RunStore::gather, Qt::QueuedConnection);
    gather();
}

void RunStore::gather() {
    const std::filesystem::path folder = runsFolderOf(m_document->path());
    const std::vector<SessionRun>& runs = m_document->session().runs;
    std::vector<std::string> traces;
    for (std::size_t index = 0; index < runs.size(); ++index) {
        const bool isGrowing = m_document->recording() && m_document->shownRun() == index;
        if (!isGrowing && isOwnRun(runs[index], m_formerFolders) && !isOwnRun(runs[index], {&folder, 1}))
            traces.push_back(runs[index].files.front());
    }
    if (traces.empty()) return;
    m_gathering.start(
        [traces, folder, others = otherSessions()](Progress& progress) {
            BroughtRuns brought{.others = others};
            for (const std::string& trace : traces) {
                const Result<std::filesystem::path> place = bringRunFile(trace, folder, progress);
                place ? void(brought.places[trace] = os::portableText(*place))
                      : void(brought.problem = place.error().message);
            }
            brought.others.load();
            return brought;
        },
        [this, folder](const BroughtRuns& brought) {
            m_document->edit([&](Session& session) {
                for (SessionRun& run : session.runs)
                    for (std::string& file : run.files)
                        if (brought.places.contains(file)) file = brought.places.at(file);
            });
            for (const auto& [former, place] : brought.places) {
                const bool wasOfDraft = m_leftDraft && former.starts_with(draftFolder().toStdString() + '/');
                if (wasOfDraft && m_document->isSaved() && brought.others.userOf(former).empty())
                    static_cast<void>(removeRunFile(former));
            }
            if (!brought.problem.empty())
                return m_document->tell(tr("Some runs stayed where they were. %1").arg(sentence(brought.problem)),
                                        true);
            m_document->tell(tr("The runs are now in %1. Copy that folder with the session, or use File > Pack for a "
                                "Colleague to get one file.")
                                 .arg(toQString(folder.string())));
        });
}

void RunStore::planDeletion(const std::vector<std::size_t>& runs, std::function<void(const DeletionPlan&)> planned) {
    const std::vector folders{runsFolderOf(m_document->path()), spareRunsFolder()};
    m_deleting.start([session = m_document->session(), runs, folders,
                      others = otherSessions()](Progress&) { return kt::planDeletion(session, runs, folders, others); },
                     std::move(planned));
}

void RunStore::carryOut(const DeletionPlan& plan) {
    m_deleting.start(
        [traces = plan.traces](Progress&) {
            std::map<std::string, Status> outcomes;
            for (const std::string& trace : traces) outcomes[trace] = removeRunFile(trace);
            return outcomes;
        },
        [this, bytes = plan.bytes](const std::map<std::string, Status>& outcomes) {
            QString problem;
            for (const auto& [trace, removed] : outcomes) {
                if (!removed) problem = sentence(removed.error().message);
                for (std::size_t run = m_document->session().runs.size(); removed && run-- > 0;) {
                    const std::vector<SessionRun>& runs = m_document->session().runs;
                    if (run < runs.size() && runs[run].files == std::vector{trace}) m_document->forgetRun(run);
                }
            }
            if (!problem.isEmpty()) return m_document->tell(problem, true);
            m_document->tell(
                tr("Deleted %1 of %2.").arg(toQString(countOf(outcomes.size(), "run")), toQString(formatBytes(bytes))));
        });
}

}  // namespace kt::gui
