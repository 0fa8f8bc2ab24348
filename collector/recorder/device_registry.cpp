#include "collector/recorder/device_registry.h"

#include <span>

#include <fmt/format.h>

#include "model/base/child_process.h"

namespace kt::recorder {

std::string uuidText(const std::array<std::uint8_t, 16>& uuid) {
    const auto part = [&](std::size_t first, std::size_t count) {
        return fmt::format("{:02x}", fmt::join(std::span(uuid).subspan(first, count), ""));
    };
    return fmt::format("GPU-{}-{}-{}-{}-{}", part(0, 4), part(4, 2), part(6, 2), part(8, 2), part(10, 6));
}

DeviceId DeviceRegistry::add(const wire::Device& device, std::string_view name) {
    const std::string uuid = uuidText(device.uuid);
    for (const auto& [id, known] : m_uuids)
        if (known == uuid) return id;

    std::uint32_t ordinal = device.hostOrdinal;
    while (m_uuids.contains(DeviceId{ordinal})) ++ordinal;
    m_uuids[DeviceId{ordinal}] = uuid;
    const auto known = [](auto value) { return value != 0 ? std::optional(value) : std::nullopt; };
    m_sink.add(Device{.id = DeviceId{ordinal},
                      .ordinal = ordinal,
                      .name = std::string(name),
                      .uuid = uuid,
                      .host = os::hostName(),
                      .computeMajor = device.computeMajor,
                      .computeMinor = device.computeMinor,
                      .smCount = known(device.smCount),
                      .maxThreadsPerBlock = known(device.maxThreadsPerBlock),
                      .maxWarpsPerSm = known(device.maxWarpsPerSm),
                      .maxBlocksPerSm = known(device.maxBlocksPerSm),
                      .registersPerSm = known(device.registersPerSm),
                      .sharedBytesPerSm = known(device.sharedBytesPerSm),
                      .l2Bytes = known(device.l2Bytes),
                      .memoryBytes = known(device.memoryBytes),
                      .memoryBytesPerSecond = known(device.memoryBytesPerSecond),
                      .clockHz = known(device.clockHz),
                      .copyEngines = known(device.copyEngines)});
    return DeviceId{ordinal};
}

}  // namespace kt::recorder
