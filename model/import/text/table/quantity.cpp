#include "model/import/text/table/quantity.h"

#include <array>
#include <chrono>

#include <re2/re2.h>

#include "model/base/ascii.h"

namespace kt::tabular {
namespace {

constexpr std::size_t longestUnit = 16;

/// Takes the K, M, G, T or P off a key, and gives its power of a thousand.
int takePrefix(std::string_view& key) {
    const std::size_t index = key.empty() ? std::string_view::npos : std::string_view("kmgtp").find(key.front());
    if (index == std::string_view::npos) return 0;
    key.remove_prefix(1);
    return static_cast<int>(index) + 1;
}

/// Empty for what is no single word, so that "B/s" is not taken for "bs".
std::string unitKey(std::string_view unit) {
    const bool word = unit.size() <= longestUnit && unit.find_first_of("/-+*^") == std::string_view::npos;
    return word ? keyOf(unit) : std::string();
}

BaseUnit simpleUnit(std::string_view unit, Kilo kilo) {
    if (const auto scale = timeScale(unit)) return {"ns", *scale};
    if (const auto scale = sizeScale(unit, kilo)) return {"bytes", *scale};
    const std::string key = unitKey(unit);
    std::string_view rest = key;
    const int thousands = takePrefix(rest);
    if (rest == "hz") return {"Hz", {.decimal = 3 * thousands}};
    return {std::string(unit), {}};
}

}  // namespace

std::optional<Scale> timeScale(std::string_view unit) {
    constexpr std::array<std::string_view, 4> spellings{
        "ns nsec nsecs nsecond nseconds nanosecond nanoseconds nanos",
        "us usec usecs usecond useconds microsecond microseconds micros",
        "ms msec msecs msecond mseconds millisecond milliseconds millis",
        "s sec secs second seconds",
    };
    const std::string key = unitKey(unit);
    for (std::size_t index = 0; index < spellings.size(); ++index) {
        if (isOneOf(key, spellings[index])) return Scale{.decimal = 3 * static_cast<int>(index)};
    }
    return std::nullopt;
}

std::optional<Scale> sizeScale(std::string_view unit, Kilo kilo) {
    const std::string key = unitKey(unit);
    std::string_view rest = key;
    const int thousands = takePrefix(rest);
    const bool binary = (thousands > 0 && consume(rest, "i")) || kilo == Kilo::Binary;
    if (!isOneOf(rest, "b byte bytes")) return std::nullopt;
    return binary ? Scale{.binary = 10 * thousands} : Scale{.decimal = 3 * thousands};
}

std::optional<std::int64_t> parseClockTime(const std::string& text) {
    static const RE2 date(R"((\d{4})-(\d\d?)-(\d\d?))");
    static const RE2 clock(R"((?:(\d{1,4}) days |[ T])?(\d{1,4}):([0-5]?\d):(\d\d?(?:[.,]\d*)?))"
                           R"((?:\s*(?:Z|([+-])([01]\d|2[0-4])(?::?([0-5]\d))?))?)");
    re2::StringPiece time = text;
    int year = 1970;
    unsigned month = 1, day = 1;
    RE2::Consume(&time, date, &year, &month, &day);
    std::string days, seconds, zoneSign, zoneHours, zoneMinutes;
    std::int64_t hours = 0, minutes = 0;
    if (!RE2::FullMatch(time, clock, &days, &hours, &minutes, &seconds, &zoneSign, &zoneHours, &zoneMinutes))
        return std::nullopt;
    const std::uint64_t restNs = parsePlain(seconds, contains(seconds, ",") ? ',' : '.', 9);
    const auto midnight = std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day);
    if (!midnight.ok() || year < 1970 || year > 2090 || restNs >= 61'000'000'000) return std::nullopt;
    const auto number = [](const std::string& digits) {
        return static_cast<std::int64_t>(parseDigits(digits).value_or(0));
    };
    hours += 24 * (std::chrono::sys_days(midnight).time_since_epoch().count() + number(days));
    minutes -= (zoneSign == "-" ? -1 : 1) * ((60 * number(zoneHours)) + number(zoneMinutes));
    return (((3600 * hours) + (60 * minutes)) * 1'000'000'000) + static_cast<std::int64_t>(restNs);
}

BaseUnit baseUnit(std::string_view unit, Kilo kilo) {
    const std::size_t slash = unit.find('/');
    BaseUnit result = simpleUnit(unit.substr(0, slash), kilo);
    if (slash == std::string_view::npos) return result;
    BaseUnit per = simpleUnit(unit.substr(slash + 1), kilo);
    if (per.name == "ns") per = {"s", {.decimal = per.scale.decimal - 9}};
    if (per.name == "bytes") per.name = "byte";
    return {result.name + '/' + per.name,
            {.decimal = result.scale.decimal - per.scale.decimal, .binary = result.scale.binary - per.scale.binary}};
}

}  // namespace kt::tabular
