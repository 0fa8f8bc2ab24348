#include "model/load/listing.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <string_view>

#include <fmt/format.h>

#include "model/base/natural_order.h"
#include "model/base/os/paths.h"
#include "model/import/binary/xplane_import.h"
#include "model/import/common/byte_source.h"

namespace kt {
namespace {

namespace fs = std::filesystem;

/// JAX, TensorFlow and XProf leave excerpts and digests beside each host's .xplane.pb.
void dropWhatXplanesCover(std::vector<std::string>& files) {
    constexpr std::string_view xplane = ".xplane.pb";
    std::set<std::string, std::less<>> hosts;
    for (const std::string& file : files) {
        if (!file.ends_with(xplane)) continue;
        constexpr std::size_t headBytes = 256;
        if (const auto input = Input::open(file); input && isXplane((*input)->peek(headBytes)))
            hosts.insert(file.substr(0, file.size() - xplane.size()));
    }
    if (hosts.empty()) return;
    std::erase_if(files, [&](std::string_view file) {
        for (const std::string_view ending : {".trace.json.gz", ".trace.json", ".memory_profile.json.gz"})
            if (file.ends_with(ending) && hosts.contains(file.substr(0, file.size() - ending.size()))) return true;
        return fs::path(file).filename() == "perfetto_trace.json.gz" ||
               (file.ends_with(".pb") && !file.ends_with(xplane));
    });
}

bool isNamedAsArchive(const fs::path& path) {
    return path.extension() == ".zip" || path.extension() == ".tar" || path.extension() == ".tgz" ||
           path.stem().extension() == ".tar";
}

/// Goes down only while it meets no file, which finds the traces in a TensorBoard log folder.
void listFolder(const fs::path& folder, int depthLeft, Listing& listing) {
    std::vector<std::string> here, below;
    std::error_code error, ignored;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        const fs::path& path = entry->path();
        if (path.filename().string().starts_with('.')) continue;
        // Converting a report takes long, and its export says the same.
        if ((path.extension() == ".nsys-rep" || path.extension() == ".qdrep") &&
            fs::exists(fs::path(path).replace_extension(".sqlite"), ignored))
            continue;
        // An archive counts as a subfolder, so it is not unpacked where the folder has traces of its own.
        if (entry->is_regular_file(ignored) && isNamedAsArchive(path)) {
            below.push_back(os::portableText(path));
            continue;
        }
        // A link that leads nowhere is listed, so that its loss is reported.
        if (entry->is_regular_file(ignored) || !entry->exists(ignored)) here.push_back(os::portableText(path));
        if (entry->is_directory(ignored) && !entry->is_symlink(ignored)) below.push_back(os::portableText(path));
    }
    if (error) here.push_back(os::portableText(folder));  // Opening it gives the reason, or unpacks it.
    dropWhatXplanesCover(here);
    sortNaturally(here);
    sortNaturally(below);
    listing.files.insert(listing.files.end(), here.begin(), here.end());
    for (const std::string& path : below) {
        if (here.empty() && depthLeft > 0)
            listFolder(path, depthLeft - 1, listing);
        else
            listing.unreadFolders.push_back(path);
    }
}

}  // namespace

Listing listFiles(std::span<const std::string> paths) {
    Listing listing;
    std::vector<std::string>& files = listing.files;
    std::error_code ignored;
    for (const std::string& path : paths) {
        if (path != "-" && fs::is_directory(path, ignored)) {
            listFolder(path, maxFolderDepth, listing);
        } else {
            files.push_back(path);
        }
    }
    std::set<fs::path> seen;
    std::erase_if(files, [&](const std::string& path) {
        const fs::path real = fs::canonical(path, ignored);
        return !seen.insert(real.empty() ? fs::path(path) : real).second;
    });
    return listing;
}

}  // namespace kt
