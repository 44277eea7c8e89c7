#pragma once

#include <fmt/format.h>

#include <string>

namespace causalcheck::ptx {

/// A kernel around `body`, with a word of `tile` for each thread and an mbarrier `gate`. The body
/// finds the parameters in `n`, `m` and `data`, the thread's index in `t`, and the addresses of its
/// word and of the opposite thread's in `own` and `mirror`.
inline std::string kernelText(const std::string& body, int threads = 64,
                              const std::string& before = "") {
  return fmt::format(R"(.version 8.7
.target sm_90a
.address_size 64
{3}
.visible .entry kernel(.param .u32 size, .param .u32 mode, .param .u64 pointer) .reqntid {1}
{{
.shared .align 128 .b8 tile[{2}];
.shared .align 8 .b64 gate;
.reg .b32 n, m, t, own, mirror, %r<100>;
.reg .b64 data, %rd<10>;
.reg .pred %p<100>;
ld.param.u32 n, [size];
ld.param.u32 m, [mode];
ld.param.u64 data, [pointer];
mov.u32 t, %tid.x;
mad.lo.s32 own, t, 4, tile;
mad.lo.s32 mirror, t, -4, tile+{2}-4;
{0}
ret;
}}
)",
                     body, threads, threads * 4, before);
}

}  // namespace causalcheck::ptx
