#include "oracles/aie_reader/trace.h"

#include <fmt/format.h>

#include <array>

namespace causalcheck::aie::oracle {
namespace {

using Value = std::optional<std::int64_t>;

std::string text(Value value) { return value ? std::to_string(*value) : "?"; }

class Tracer {
 public:
  Tracer(const Design& design, const Program& program, std::size_t limit)
      : design_(design), program_(program), limit_(limit), variables_(program.variableCount) {}

  void run(BodyId body) {
    for (const Op& op : program_.bodies[body]) {
      if (stopped()) return;
      std::visit([this](const auto& action) { step(action); }, op.action);
    }
  }

  std::vector<std::string> lines;

 private:
  bool stopped() const { return jump_ || lines.size() >= limit_; }
  Value get(Operand operand) const {
    return operand.variable() ? variables_[*operand.variable()] : operand.constant();
  }

  std::string place(Operand buffer, Operand offset, Operand bytes) const {
    const Value id = get(buffer);
    return fmt::format("{}+{} {}", id ? design_.buffers[BufferId(*id)].name : "?",
                       text(get(offset)), text(get(bytes)));
  }
  std::string place(const MemoryRange& range) const {
    return place(range.buffer, range.offset, range.bytes);
  }
  std::string lockText(const LockUse& use) const {
    static constexpr std::array kActions{"await", "release", "acquire"};
    const Value id = get(use.lock);
    return fmt::format("{} {} {}", kActions[static_cast<std::size_t>(use.action)],
                       id ? design_.locks[LockId(*id)].name : "?", text(get(use.amount)));
  }
  std::string taskText(TaskId id) const {
    const Chain& task = program_.tasks[id];
    std::string line =
        fmt::format("{} x{}{}", describe(design_, task.channel),
                    task.loopsTo ? "*" : text(get(task.runs)), task.issuesToken ? " token" : "");
    for (const Descriptor& descriptor : task.descriptors) {
      if (descriptor.acquire) line += ", " + lockText(*descriptor.acquire);
      line += ", " + place(descriptor.buffer, descriptor.offset, descriptor.bytes);
      if (descriptor.packet) line += fmt::format(" packet {}", descriptor.packet->id);
      if (descriptor.release) line += ", " + lockText(*descriptor.release);
    }
    return line;
  }

  void step(const op::Compute& op) {
    const Value left = get(op.left);
    const Value right = get(op.right);
    variables_[op.result] = left && right ? evaluate(op.op, *left, *right, op.bits) : std::nullopt;
  }
  void step(const op::Select& op) {
    const Value condition = get(op.condition);
    variables_[op.result] = condition ? get(condition != 0 ? op.ifTrue : op.ifFalse) : std::nullopt;
  }
  void step(const op::For& op) {
    const std::int64_t upper = get(op.upper).value();
    const std::int64_t stride = get(op.step).value();
    for (std::int64_t counter = get(op.lower).value(); counter < upper && !stopped();
         counter += stride) {
      variables_[op.counter] = counter;
      run(op.body);
    }
  }
  void step(const op::While& op) {
    for (run(op.before); !stopped() && get(op.condition).value() != 0; run(op.before))
      run(op.after);
  }
  void step(const op::If& op) { run(get(op.condition).value() != 0 ? op.then : op.otherwise); }
  void step(const op::Switch& op) {
    for (const op::Switch::Case& entry : op.cases) {
      if (entry.value == get(op.value).value()) return run(entry.body);
    }
    run(op.otherwise);
  }
  void step(const op::Blocks& op) {
    for (jump_ = 0; jump_;) run(op.blocks[*std::exchange(jump_, std::nullopt)]);
  }
  void step(const op::Jump& op) { jump_ = op.block; }

  void step(const op::Load& op) {
    if (op.result) variables_[*op.result].reset();
    lines.push_back("load " + place(op.range));
  }
  void step(const op::Store& op) {
    lines.push_back(fmt::format("store {} = {}", place(op.range), text(get(op.value))));
  }
  void step(const op::Kernel& op) {
    lines.push_back(fmt::format("kernel {}", op.name));
    for (const op::Kernel::Argument& argument : op.buffers)
      lines.back() += " " + place(argument.range);
  }
  void step(const LockUse& op) {
    // Waiting for nothing does nothing.
    if (op.action != LockAction::AcquireAtLeast || get(op.amount) != 0)
      lines.push_back(lockText(op));
  }
  void step(const op::QueueTask& op) { lines.push_back("queue " + taskText(op.task)); }
  void step(const op::ConfigureTask& op) { lines.push_back("configure " + taskText(op.task)); }
  void step(const op::AwaitToken& op) { lines.push_back("wait " + describe(design_, op.channel)); }
  void step(const op::ResetChannel& op) {
    lines.push_back("reset " + describe(design_, op.channel));
  }
  void step(const op::ResetCore& op) { lines.push_back("restart " + describe(design_, op.tile)); }
  void step(const op::SetLock& op) {
    lines.push_back(fmt::format("set {} {}", design_.locks[op.lock].name, text(get(op.value))));
  }
  void step(const op::Unknown& op) {
    lines.emplace_back(op.maySynchronise ? "unknown" : "unknown memory");
  }
  template <class Other>
  void step(const Other& /*op*/) {}

  const Design& design_;
  const Program& program_;
  std::size_t limit_;
  IdVector<VariableId, Value> variables_;
  std::optional<std::uint32_t> jump_;
};

}  // namespace

std::vector<std::string> traceOf(const Design& design, const Program& program, std::size_t limit) {
  Tracer tracer(design, program, limit);
  tracer.run(Program::kEntry);
  return std::move(tracer.lines);
}

}  // namespace causalcheck::aie::oracle
