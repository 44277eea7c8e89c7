#pragma once

#include "analysis/aie/streams/blocking.h"

namespace causalcheck::aie {

/// Each part is built from those before it.
struct StreamAnalysis::Parts {
  explicit Parts(const Design& analysed)
      : design(analysed),
        fabric(design),
        inventory(design),
        streams(design, fabric, inventory),
        volumes(design, inventory, streams),
        waits(design, inventory, streams, volumes),
        blocking(inventory, streams, volumes, waits) {}

  const Design& design;
  Fabric fabric;
  dependency::Inventory inventory;
  dependency::StreamList streams;
  dependency::Volumes volumes;
  dependency::WaitGraph waits;
  dependency::Blocking blocking;
};

}  // namespace causalcheck::aie
