#include "gui/timeline/kernel_labels.h"

#include <utility>
#include <vector>

#include "model/base/names.h"

namespace kt::gui {

std::unordered_map<NameId, std::string> kernelLabels(const Trace& trace, Shorten shorten) {
    std::unordered_map<NameId, std::string> labels;
    std::vector<NameId> ids;
    std::vector<std::string> names;
    for (std::uint32_t index = 0; index < trace.descriptorCount(); ++index) {
        if (trace.descriptor(DescriptorId{index}).kind != EventKind::Kernel) continue;
        const NameId id = trace.nameId(DescriptorId{index});
        if (!labels.try_emplace(id).second) continue;
        ids.push_back(id);
        names.push_back(demangle(trace.name(id)));
    }
    std::vector<std::string> distinct = distinctLabels(names, shorten);
    for (std::size_t index = 0; index < ids.size(); ++index) labels[ids[index]] = std::move(distinct[index]);
    return labels;
}

}  // namespace kt::gui
