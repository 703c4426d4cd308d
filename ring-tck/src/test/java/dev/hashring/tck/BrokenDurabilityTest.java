package dev.hashring.tck;

import static dev.hashring.tck.BrokenHashTest.assertFails;

import dev.hashring.api.FencedNode;
import dev.hashring.api.NodeUnavailableException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** The contract tests of {@link FencedNode}'s durability and rollback methods detect each fault. */
class BrokenDurabilityTest {
  enum Fault {
    CHECK_WRITES,
    REPORTS_ROLLBACK,
    REPORTS_RESTART,
    ACCEPT_IGNORES_STATE,
    ACCEPT_DELETES_VALUES,
    NEVER_CLEARS_IMPORTED_SET
  }

  @Test
  void detectsSideEffectsOfDurabilityCheck() {
    assertDetectsFault(
        FencedNodeContract::serverChecksHaveNoSideEffects, Fault.CHECK_WRITES, "change nothing");
  }

  @Test
  void detectsFalseRollback() {
    assertDetectsFault(
        FencedNodeContract::newNodeIsNotRolledBack, Fault.REPORTS_ROLLBACK, "must not throw");
  }

  @Test
  void detectsFalseRestart() {
    assertDetectsFault(
        FencedNodeContract::awaitDurableReturnsTrueWithoutRestart,
        Fault.REPORTS_RESTART,
        "must return true");
  }

  @Test
  void detectsIncorrectAcceptRollback() {
    Consumer<FencedNodeContract> test =
        FencedNodeContract::acceptRollbackInstallsStateAndKeepsValues;
    assertDetectsFault(test, Fault.ACCEPT_IGNORES_STATE, "must install the state");
    assertDetectsFault(test, Fault.ACCEPT_DELETES_VALUES, "must keep the values");
    assertDetectsFault(test, Fault.NEVER_CLEARS_IMPORTED_SET, "must keep the imported-key set if");
  }

  private static void assertDetectsFault(
      Consumer<FencedNodeContract> test, Fault fault, String expectedMessage) {
    FencedNodeContract contract =
        new FencedNodeContract() {
          @Override
          protected Supplier<FencedNode> newServer() {
            FencedNode shared = new FaultyNode(fault);
            return () -> shared;
          }
        };
    assertFails(() -> test.accept(contract), expectedMessage);
  }

  /** The superclass treats every key as imported, which is {@code NEVER_CLEARS_IMPORTED_SET}. */
  private static final class FaultyNode extends BrokenNodeTest.NaiveNode {
    private final Fault fault;

    FaultyNode(Fault fault) {
      this.fault = fault;
    }

    @Override
    public void checkServer() {}

    @Override
    public void checkDurability() {
      if (fault == Fault.CHECK_WRITES) {
        put("check", new byte[0]);
      }
    }

    @Override
    public void checkNotRolledBack() {
      if (fault == Fault.REPORTS_ROLLBACK) {
        throw NodeUnavailableException.rolledBack(name(), "injected fault");
      }
    }

    @Override
    public boolean awaitDurable(String runId) {
      return fault != Fault.REPORTS_RESTART;
    }

    @Override
    public void acceptRollback(State newState, boolean keepImportedSet) {
      if (fault != Fault.ACCEPT_IGNORES_STATE) {
        state = newState;
      }
      if (fault == Fault.ACCEPT_DELETES_VALUES) {
        values.clear();
      }
    }
  }
}
