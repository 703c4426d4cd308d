package dev.hashring.core.store;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** The operations on one key, with Wing and Gong's linearizability check. */
final class RegisterHistory {
  /** The end time of an operation whose outcome is unknown. */
  static final long PENDING = Long.MAX_VALUE;

  /**
   * A recorded operation. If {@code endTime} is {@link #PENDING}, it has no {@code result}, and may
   * have taken effect at any time after {@code startTime}, or not at all.
   */
  record Operation(Model model, Object result, long startTime, long endTime) {}

  /** The sequential specification of an operation on a register. An empty string means absent. */
  interface Model {
    Transition apply(String value);
  }

  record Transition(String newValue, Object result) {}

  final List<Operation> operations = new ArrayList<>();

  static Model modelRead() {
    return value -> new Transition(value, value);
  }

  static Model modelWrite(String newValue) {
    return value -> new Transition(newValue, true);
  }

  /** Models a write that takes effect if {@code condition} holds, and returns whether it did. */
  static Model modelConditionalWrite(Predicate<String> condition, UnaryOperator<String> update) {
    return value ->
        condition.test(value)
            ? new Transition(update.apply(value), true)
            : new Transition(value, false);
  }

  static Model modelIncrement() {
    return value -> {
      long sum = (value.isEmpty() ? 0 : Long.parseLong(value)) + 1;
      return new Transition(Long.toString(sum), sum);
    };
  }

  boolean isLinearizable(String initialValue) {
    return canLinearize(new BitSet(), initialValue, new HashSet<>());
  }

  /**
   * Returns whether the operations whose indexes are not in {@code linearized} have a valid order
   * that starts from {@code value}.
   */
  private boolean canLinearize(BitSet linearized, String value, Set<List<Object>> visitedStates) {
    long minEndTime =
        IntStream.range(0, operations.size())
            .filter(i -> !linearized.get(i))
            .mapToLong(i -> operations.get(i).endTime())
            .min()
            .orElse(PENDING);
    if (minEndTime == PENDING) {
      return true;
    }
    if (!visitedStates.add(List.of(linearized, value))) {
      return false;
    }
    for (int i = linearized.nextClearBit(0);
        i < operations.size();
        i = linearized.nextClearBit(i + 1)) {
      Operation operation = operations.get(i);
      Transition transition = operation.model().apply(value);
      if ((operation.endTime() == PENDING || transition.result().equals(operation.result()))
          && operation.startTime() < minEndTime) {
        BitSet nextLinearized = (BitSet) linearized.clone();
        nextLinearized.set(i);
        if (canLinearize(nextLinearized, transition.newValue(), visitedStates)) {
          return true;
        }
      }
    }
    return false;
  }
}
