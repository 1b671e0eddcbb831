/* Builds, prints, parses and walks documents with nlohmann's JSON: small templates, many calls. */
#include "workload.h"

#include <nlohmann/json.hpp>
#include <string>

using nlohmann::json;

static json make_readings(long day)
{
    json stations = json::array();

    for (long id = 0; id < 100; id++) {
        json station = { { "id", id },
                         { "name", "station \"" + std::to_string(id * 37 + day) + "\"" },
                         { "active", (id + day) % 3 != 0 },
                         { "place", { { "north", 0.37 * id }, { "east", 1.5 - 0.11 * id } } } };

        for (long hour = 0; hour < 12; hour++)
            station["levels"].push_back((id * 131 + hour * 17 + day) % 1000);
        stations.push_back(std::move(station));
    }
    return stations;
}

static uint64_t add_up(const json &value)
{
    uint64_t sum = 0;

    if (value.is_string())
        return value.get_ref<const std::string &>().size();
    if (!value.is_structured())
        return value.is_number_integer() ? value.get<uint64_t>() : 1;
    for (const json &part : value)
        sum += add_up(part);
    return sum;
}

uint64_t workload(long units, char **)
{
    uint64_t checksum = 0;

    for (long day = 0; day < units; day++) {
        json made = make_readings(day), read = json::parse(made.dump(1));

        checksum = checksum * 31 + add_up(read) + (made == read);
    }
    return checksum;
}
