#include <sincline/partition.hpp>

#include "engine/c_api/boundary.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

sincline_status sincline_partition_gpu(const sincline_partition_config* config,
                                       sincline_partition* partition) {
    return guarded([&] {
        const sincline_partition_config given = read_struct(config, "config");
        write_struct({}, partition, "partition");  // First, since a partition cannot be undone.
        const GpuPartition made = partition_gpu({.device = given.device, .keep = given.keep});
        write_struct({.size = 0,
                      .model_stream = made.model_stream,
                      .model_multiprocessors = made.model_multiprocessors,
                      .kept_multiprocessors = made.kept_multiprocessors},
                     partition, "partition");
    });
}
