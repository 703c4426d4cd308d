package dev.hashring.tck;

import static dev.hashring.tck.BrokenHashTest.assertFails;

import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.FencedNode.State;
import dev.hashring.api.Reply;
import dev.hashring.api.Reply.Status;
import dev.hashring.api.Request;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Each contract test fails for a node that violates it, with a message that names the fix. */
class BrokenNodeTest {
  /** Keeps its state in the client, ignores fences, and violates most of the contract. */
  static class NaiveNode implements FencedNode {
    final Map<String, byte[]> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    State state;

    @Override
    public String name() {
      return "naive";
    }

    @Override
    public void put(String key, byte[] value) {
      values.put(key, value);
    }

    @Override
    public void put(String key, byte[] value, Duration timeToLive) {
      put(key, value);
    }

    @Override
    public byte[] get(String key) {
      return values.get(key);
    }

    @Override
    public boolean remove(String key) {
      values.remove(key);
      return true;
    }

    @Override
    public Stream<String> keys() {
      return values.keySet().stream();
    }

    @Override
    public void checkServer() {
      put("check", new byte[0]);
    }

    @Override
    public void clear(String keyPrefix) {
      values.clear();
    }

    @Override
    public String storageId() {
      return "naive";
    }

    @Override
    public Optional<State> state() {
      return Optional.ofNullable(state);
    }

    @Override
    public State enrol(String identity) {
      state = new State(new Fence(identity, 0, ""), "");
      return state;
    }

    @Override
    public Optional<State> install(State newState, boolean keepMarks) {
      state = newState;
      return state();
    }

    @Override
    public Reply call(Fence fence, Request request, boolean moved) {
      if (request instanceof Request.Put put) {
        put(put.key(), put.value());
      } else if (request instanceof Request.Adopt adopt && adopt.copy() != null) {
        put(adopt.key(), adopt.copy().bytes());
      }
      byte[] value = get(request.key());
      return value == null ? Status.DONE : new Reply.Value(value);
    }
  }

  /** Checks the fence, but not atomically with the operation. */
  static class CheckThenActNode extends NaiveNode {
    @Override
    public synchronized byte[] get(String key) {
      return super.get(key);
    }

    @Override
    public synchronized Optional<State> install(State newState, boolean keepMarks) {
      return super.install(newState, keepMarks);
    }

    @Override
    public Reply call(Fence fence, Request request, boolean moved) {
      synchronized (this) {
        if (!state.fence().equals(fence)) {
          return Status.FENCED;
        }
      }
      LockSupport.parkNanos(request instanceof Request.Get ? 5_000_000 : 1_000_000);
      synchronized (this) {
        return super.call(fence, request, moved);
      }
    }
  }

  @Test
  void detectsViolationsOfNaiveNode() {
    FencedNodeContract contract = createContract(NaiveNode::new);
    assertFails(contract::storesReplacesAndRemovesValues, "must return false");
    assertFails(contract::preservesKeysAndValuesExactly, "byte for byte");
    assertFails(contract::copiesValueArrays, "must copy the value array");
    assertFails(contract::listsAllKeysDuringRemoval, "while others are removed");
    assertFails(contract::expiresValues, "expiry() must return");
    assertFails(contract::enrolKeepsFirstIdentity, "must not enrol");
    assertFails(contract::installRequiresHigherEpochAndSameIdentity, "epoch is higher");
    assertFails(contract::rejectsEveryRequestWithWrongFence, "compare the whole fence");
    assertFails(contract::servesMovedKeysOnlyAfterImport, "UNSETTLED");
    assertFails(contract::importsEachKeyOnlyOnce, "do nothing if it is already in that set");
    assertFails(contract::importPreservesDeadlines, "keep a deadline");
    assertFails(contract::storageIdIdentifiesStorage, "differ for different storage");
    assertFails(contract::batchOperationsMatchSingleOperations, "and no others");
    assertFails(contract::returnsExpectedReplyTypes, "must return ABSENT");
    assertFails(
        contract::installKeepsImportedKeySetOnlyIfRequested, "must clear the imported-key set");
    assertFails(
        contract::rejectsMovedKeysWhenImportedKeySetIsMissing,
        "if the imported-key set is missing");
    assertFails(contract::conditionalWritesCompareValues, "must compare bytes");
    assertFails(contract::incrementsDecimalCounters, "add in 64 bits");
    assertFails(contract::updatesAtomically, "one atomic step");
    assertFails(contract::serverChecksHaveNoSideEffects, "must change nothing");
  }

  @Test
  void detectsNonAtomicFenceCheck() {
    FencedNodeContract contract = createContract(CheckThenActNode::new);
    assertFails(contract::writesAreAtomicWithFenceCheck, "write in one atomic step");
    assertFails(contract::readsAreAtomicWithFenceCheck, "read in one atomic step");
  }

  @Test
  void detectsIncorrectDeferredReplies() {
    assertFails(
        createDeferringContract(0, 0)::deferredRequestsHaveNoEffect, "first request of a batch");
    assertFails(
        createDeferringContract(1, 2)::deferredRequestsHaveNoEffect,
        "if and only if it was not executed");
  }

  /** The node executes {@code executedCount} requests, and replies DONE to {@code doneCount}. */
  private static FencedNodeContract createDeferringContract(int doneCount, int executedCount) {
    return createContract(
        () ->
            new NaiveNode() {
              @Override
              public List<Reply> callAll(
                  Fence fence, List<? extends Request> requests, boolean moved) {
                requests.stream()
                    .limit(executedCount)
                    .forEach(request -> call(fence, request, moved));
                return IntStream.range(0, requests.size())
                    .<Reply>mapToObj(i -> i < doneCount ? Status.DONE : Status.DEFERRED)
                    .toList();
              }
            });
  }

  @Test
  void detectsUnsynchronizedSharedConnection() {
    Supplier<FencedNode> factory =
        () ->
            new NaiveNode() {
              volatile byte[] reply;

              @Override
              public void put(String key, byte[] value) {
                reply = value;
              }

              @Override
              public byte[] get(String key) {
                LockSupport.parkNanos(1);
                return reply;
              }
            };
    assertFails(createContract(factory)::isThreadSafe, "not thread-safe");
  }

  private static FencedNodeContract createContract(Supplier<FencedNode> nodeFactory) {
    return new FencedNodeContract() {
      @Override
      protected Supplier<FencedNode> newServer() {
        FencedNode shared = nodeFactory.get();
        return () -> shared;
      }

      @Override
      protected boolean loseMarks(FencedNode node) {
        return true;
      }
    };
  }
}
