package dev.hashring.tck;

import static dev.hashring.tck.ContractSupport.decodeUtf8;
import static dev.hashring.tck.ContractSupport.encodeUtf8;
import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.FencedNode.State;
import dev.hashring.api.Node;
import dev.hashring.api.Reply;
import dev.hashring.api.Reply.Status;
import dev.hashring.api.Request;
import dev.hashring.api.StoreException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;

/**
 * Contract tests for a {@link FencedNode}, which several processes can use during a rebalance.
 *
 * <p>A migration <em>imports</em> each migrating key into its new owner with {@link Request.Adopt}.
 * The node records the key in its <em>imported-key set</em>, which the API calls its marks.
 */
public abstract class FencedNodeContract extends NodeContract {
  private static final String IDENTITY = "store id node é";
  private static final Fence FIRST = new Fence(IDENTITY, 9, "first");
  private static final Fence SECOND = new Fence(IDENTITY, 10, "second");

  private static final long HOUR_MILLIS = 3_600_000;

  /** Enough races to detect a node whose fence check is not atomic with the operation. */
  private static final int RACE_COUNT = 50;

  /** Bounds a race against a node that never returns FENCED. */
  private static final int MAX_CALLS_PER_RACE = 100_000;

  /** Constructor for subclasses. */
  protected FencedNodeContract() {}

  /**
   * Returns a factory of connections to new, empty storage. Each connection simulates one process,
   * and the test closes it.
   */
  protected abstract Supplier<FencedNode> newServer();

  /**
   * Deletes only the imported-key set on the server of {@code node}, simulating an operator error,
   * and returns true. The default returns false, for a server on which that cannot happen.
   */
  protected boolean loseMarks(FencedNode node) {
    return false;
  }

  @Override
  protected final Node newNode() {
    return newServer().get();
  }

  /** Only the first {@code enrol} sets the node's identity. */
  @Test
  public void enrolKeepsFirstIdentity() {
    Supplier<FencedNode> server = newServer();
    try (FencedNode client = server.get();
        FencedNode peer = server.get()) {
      assertEquals(
          Optional.empty(),
          client.install(new State(FIRST, "r"), false),
          "install() must not enrol a node");
      State enrolled = new State(new Fence(IDENTITY, 0, ""), "");
      assertEquals(
          enrolled,
          client.enrol(IDENTITY),
          "enrol() must return the identity at epoch 0, with an empty change and record");
      assertEquals(
          enrolled,
          peer.enrol("conflicting"),
          "enrol() must keep the first identity, on the server");
    }
  }

  /** {@code install} accepts only a state with the node's identity and a higher epoch. */
  @Test
  public void installRequiresHigherEpochAndSameIdentity() {
    runWithTwoClients(
        (client, peer) -> {
          Optional<State> initialState = client.state();
          for (Fence fence :
              List.of(
                  new Fence(IDENTITY, 9, "conflicting"),
                  new Fence(IDENTITY, 8, "older"),
                  new Fence("other identity", 11, "x"))) {
            assertEquals(
                initialState,
                peer.install(new State(fence, "r"), false),
                "install() must keep its state unless the identity matches and the epoch is higher");
          }
          State newer = new State(SECOND, "two\nlines é");
          peer.install(newer, false);
          assertEquals(
              Optional.of(newer),
              client.state(),
              "install() must take a higher epoch, compared as a number, and keep it on the server");
          assertEquals(Optional.of(SECOND), client.fence(), "fence() must agree with state()");
        });
  }

  /** A request whose fence differs from the node's has no effect. */
  @Test
  public void rejectsEveryRequestWithWrongFence() {
    runWithTwoClients(
        (client, peer) -> {
          client.put("k", encodeUtf8("kept"));
          peer.install(new State(SECOND, "r"), false);
          List<Request> requests = createClientRequests();
          requests.add(createAdoptRequest("k", "new", 0));
          Fence wrongChange = new Fence(IDENTITY, 10, "conflicting");
          Fence wrongIdentity = new Fence("other identity", 10, "second");
          for (Fence wrongFence : List.of(FIRST, wrongChange, wrongIdentity)) {
            for (Request request : requests) {
              String message =
                  getTypeName(request)
                      + " must compare the whole fence on the server, and return FENCED without effect";
              assertEquals(Status.FENCED, client.call(wrongFence, request, false), message);
              assertEquals(
                  Status.FENCED,
                  client.callAll(wrongFence, List.of(request, request), false).get(1),
                  message);
              assertEquals("kept", decodeUtf8(client.get("k")), message);
            }
          }
        });
  }

  /** Each request type returns its specified reply type. */
  @Test
  public void returnsExpectedReplyTypes() {
    runWithTwoClients(
        (client, peer) -> {
          for (Request request : createValueRequests()) {
            assertEquals(
                Status.ABSENT,
                sendRequest(client, request),
                getTypeName(request) + " must return ABSENT for a key without a value");
          }
          Request measure = new Request.Measure("k");
          String message =
              "Measure, and Fetch of a value over its size limit, must return the value's Size";
          sendRequest(client, new Request.Put("k", new byte[0], 0));
          assertEquals(new Reply.Size(0), sendRequest(peer, measure), message);
          assertEquals(
              Status.DONE, sendRequest(client, new Request.Put("k", encodeUtf8("four"), 0)));
          assertEquals(new Reply.Size(4), sendRequest(peer, measure), message);
          assertEquals(new Reply.Size(4), sendRequest(peer, new Request.Fetch("k", 3)), message);
          assertEquals("four", decodeValue(sendRequest(peer, new Request.Fetch("k", 4))), message);
          assertEquals(
              Status.DONE,
              sendRequest(peer, new Request.Remove("k")),
              "Remove must return DONE if it deleted a value");
        });
  }

  /** A conditional write succeeds only if the current value, or its absence, is as expected. */
  @Test
  public void conditionalWritesCompareValues() {
    runWithTwoClients(
        (client, peer) -> {
          byte[] empty = {};
          List<Reply> replies =
              Stream.of(
                      new Request.PutIf("k", empty, encodeUtf8("a"), 0),
                      new Request.PutIf("k", null, empty, 0),
                      new Request.PutIf("k", null, encodeUtf8("b"), 0),
                      new Request.PutIf("k", empty, encodeUtf8("c"), HOUR_MILLIS),
                      new Request.RemoveIf("k", encodeUtf8("C")))
                  .map(request -> sendRequest(client, request))
                  .toList();
          String message =
              "PutIf and RemoveIf must compare bytes, and distinguish an empty value from an absent one";
          assertEquals(
              List.of(Status.MISMATCH, Status.DONE, Status.MISMATCH, Status.DONE, Status.MISMATCH),
              replies,
              message);
          assertTrue(peer.expiry("k").isPresent(), "PutIf must set its time to live");
          assertEquals(
              Status.DONE, sendRequest(peer, new Request.RemoveIf("k", encodeUtf8("c"))), message);
          assertFalse(client.has("k"), message);
        });
  }

  /** A counter is a decimal string with 64-bit precision, and keeps its initial deadline. */
  @Test
  public void incrementsDecimalCounters() {
    runWithTwoClients(
        (client, peer) -> {
          String message =
              "Increment must add in 64 bits, or change nothing and return OVERFLOW or MISMATCH";
          Request addNearMax = new Request.Increment("k", Long.MAX_VALUE - 1, HOUR_MILLIS);
          Request addOne = new Request.Increment("k", 1, 2 * HOUR_MILLIS);
          assertEquals(
              "9223372036854775806", decodeValue(sendRequest(client, addNearMax)), message);
          assertEquals("9223372036854775807", decodeValue(sendRequest(peer, addOne)), message);
          assertEquals(Status.OVERFLOW, sendRequest(client, addOne), message);
          assertEquals("9223372036854775807", decodeUtf8(client.get("k")), message);
          assertEquals(
              1,
              getRemainingHours(client),
              0.1,
              "Increment must set the time to live only on a new counter");
          assertEquals(Status.DONE, sendRequest(client, new Request.Touch("k", 3 * HOUR_MILLIS)));
          assertEquals(3, getRemainingHours(peer), 0.1, "Touch must set the time to live");
          for (String invalid :
              List.of("", "x", "+1", "01", "-0", " 1", "1.0", "9223372036854775808")) {
            client.put("k", encodeUtf8(invalid));
            assertEquals(Status.MISMATCH, sendRequest(peer, addOne), message);
            assertEquals(invalid, decodeUtf8(client.get("k")), message);
          }
        });
  }

  /** Concurrent updates from different processes are not lost. */
  @Test
  public void updatesAtomically() {
    runWithTwoClients(
        (client, peer) -> {
          AtomicInteger acquiredCount = new AtomicInteger();
          String message = "PutIf and Increment must read and write in one atomic step";
          ContractSupport.assertThreadSafe(
              message,
              threadIndex -> {
                FencedNode node = threadIndex % 2 == 0 ? client : peer;
                for (int i = 0; i < RACE_COUNT; i++) {
                  sendRequest(node, new Request.Increment("sum", 1, 0));
                  Request acquireLock = new Request.PutIf("lock" + i, null, encodeUtf8("held"), 0);
                  acquiredCount.addAndGet(sendRequest(node, acquireLock) == Status.DONE ? 1 : 0);
                }
              });
          assertEquals(
              Integer.toString(ContractSupport.THREAD_COUNT * RACE_COUNT),
              decodeUtf8(client.get("sum")),
              message);
          assertEquals(RACE_COUNT, acquiredCount.get(), message);
        });
  }

  /** A migrating key is served only after the current migration has imported it. */
  @Test
  public void servesMovedKeysOnlyAfterImport() {
    runWithTwoClients(
        (client, peer) -> {
          for (Request request : createClientRequests()) {
            assertEquals(
                Status.UNSETTLED,
                client.call(FIRST, request, true),
                getTypeName(request)
                    + " of a migrating key must return UNSETTLED until Adopt has imported it");
          }
          sendRequest(peer, createAdoptRequest("k", "fetched", 0));
          Request get = new Request.Get("k");
          assertEquals(
              "fetched",
              decodeValue(client.call(FIRST, get, true)),
              "Adopt must store the value and add the key to the imported-key set, on the server");
          assertEquals(
              List.of("k"),
              client.keys().toList(),
              "keys() must not list the state or the imported-key set");
        });
  }

  /** {@code install} keeps the imported-key set if and only if {@code keepImportedSet} is true. */
  @Test
  public void installKeepsImportedKeySetOnlyIfRequested() {
    runWithTwoClients(
        (client, peer) -> {
          Request get = new Request.Get("k");
          sendRequest(client, createAdoptRequest("k", "fetched", 0));
          peer.install(new State(SECOND, "r"), true);
          assertEquals(
              "fetched",
              decodeValue(client.call(SECOND, get, true)),
              "install() must keep the imported-key set if keepImportedSet is true");
          peer.install(new State(createFence(11), "r"), false);
          assertEquals(
              Status.UNSETTLED,
              client.call(createFence(11), get, true),
              "install() must clear the imported-key set if keepImportedSet is false");
        });
  }

  /** A repeated import neither overwrites a newer value nor restores a removed key. */
  @Test
  public void importsEachKeyOnlyOnce() {
    runWithTwoClients(
        (client, peer) -> {
          client.put("absent", encodeUtf8("orphaned"));
          sendBatch(
              client,
              List.of(
                  createAdoptRequest("written", "old", 0),
                  createAdoptRequest("removed", "old", 0),
                  createAdoptRequest("absent", null, 0)));
          client.call(FIRST, new Request.Put("written", encodeUtf8("new"), 0), true);
          client.call(FIRST, new Request.Remove("removed"), true);
          sendBatch(
              peer,
              Stream.of("written", "removed", "absent")
                  .map(key -> createAdoptRequest(key, "late", 0))
                  .toList());
          String message =
              "Adopt must delete the key if there is no value, always add it to the imported-key set, and do nothing if it is already in that set";
          assertEquals("new", decodeUtf8(client.get("written")), message);
          assertFalse(client.has("removed") || client.has("absent"), message);
        });
  }

  /** An imported value keeps its expiry deadline. */
  @Test
  public void importPreservesDeadlines() {
    runWithTwoClients(
        (client, peer) -> {
          long deadline = System.currentTimeMillis() + HOUR_MILLIS;
          sendBatch(
              client,
              List.of(
                  createAdoptRequest("future", "v", deadline),
                  createAdoptRequest("no-ttl", "v", 0),
                  createAdoptRequest("past", "v", 1000)));
          List<Reply> copies =
              sendBatch(
                  peer,
                  Stream.of("future", "no-ttl", "past")
                      .map(key -> new Request.Fetch(key, 1))
                      .toList());
          String message = "Adopt must keep a deadline, and Fetch and Expiry must return it";
          long fetchedDeadline =
              assertInstanceOf(Reply.Copy.class, copies.get(0), message).deadline();
          assertEquals((double) deadline, (double) fetchedDeadline, 5000, message);
          assertEquals(0, assertInstanceOf(Reply.Copy.class, copies.get(1)).deadline(), message);
          assertEquals(Status.ABSENT, copies.get(2), message);
          assertEquals(
              List.of(new Reply.Deadline(fetchedDeadline), Status.ABSENT),
              sendBatch(peer, List.of(new Request.Expiry("future"), new Request.Expiry("no-ttl"))),
              message);
        });
  }

  /** A batch may defer any request but the first, and a deferred request has no effect. */
  @Test
  public void deferredRequestsHaveNoEffect() {
    runWithTwoClients(
        (client, peer) -> {
          byte[] largeValue = new byte[300_000];
          List<Request.Put> puts =
              IntStream.range(0, 12)
                  .mapToObj(i -> new Request.Put("k" + i, largeValue, 0))
                  .toList();
          List<Reply> replies = client.callAll(FIRST, puts, false);
          assertEquals(puts.size(), replies.size(), "callAll() must return one reply per request");
          for (int i = 0; i < puts.size(); i++) {
            assertEquals(
                replies.get(i) != Status.DEFERRED,
                peer.has(puts.get(i).key()),
                "a request must be DEFERRED if and only if it was not executed");
          }
          sendBatch(client, puts);
          for (Reply reply :
              sendBatch(
                  peer,
                  puts.stream()
                      .map(put -> new Request.Fetch(put.key(), largeValue.length))
                      .toList())) {
            assertEquals(
                largeValue.length, assertInstanceOf(Reply.Copy.class, reply).bytes().length);
          }
        });
  }

  /** Without the imported-key set, a node cannot distinguish imported keys from pending ones. */
  @Test
  public void rejectsMovedKeysWhenImportedKeySetIsMissing() {
    runWithTwoClients(
        (client, peer) -> {
          sendRequest(client, createAdoptRequest("k", "old", 0));
          client.call(FIRST, new Request.Put("k", encodeUtf8("new"), 0), true);
          Assumptions.assumeTrue(loseMarks(peer), "loseMarks() returned false");
          String message =
              "Adopt, and a request for a migrating key, must throw if the imported-key set is missing";
          for (Request request : createClientRequests()) {
            assertThrows(StoreException.class, () -> client.call(FIRST, request, true), message);
          }
          assertThrows(
              StoreException.class,
              () -> sendRequest(client, createAdoptRequest("k", "old", 0)),
              message);
          assertEquals("new", decodeValue(sendRequest(client, new Request.Get("k"))), message);
        });
  }

  /** Once an install has returned, no write under the old fence takes effect. */
  @Test
  public void writesAreAtomicWithFenceCheck() {
    runWithTwoClients(
        (client, peer) -> {
          for (long epoch = FIRST.epoch() + 1; epoch < FIRST.epoch() + RACE_COUNT; epoch++) {
            Fence oldFence = epoch == FIRST.epoch() + 1 ? FIRST : createFence(epoch - 1);
            CountDownLatch firstWriteDone = new CountDownLatch(1);
            CompletableFuture<?> writer =
                CompletableFuture.runAsync(
                    () -> {
                      for (int i = 0; i < MAX_CALLS_PER_RACE; i++) {
                        Request put =
                            new Request.Put("k", encodeUtf8(oldFence.epoch() + "/" + i), 0);
                        if (client.call(oldFence, put, false) == Status.FENCED) {
                          return;
                        }
                        firstWriteDone.countDown();
                      }
                    },
                    task -> new Thread(task).start());
            var unused = writer.whenComplete((done, failure) -> firstWriteDone.countDown());
            assertDoesNotThrow(() -> firstWriteDone.await());
            peer.install(new State(createFence(epoch), "r"), false);
            String valueAtInstall = decodeUtf8(peer.get("k"));
            writer.join();
            assertEquals(
                valueAtInstall,
                decodeUtf8(peer.get("k")),
                "compare the fence and write in one atomic step, so that install() cannot run between them");
          }
        });
  }

  /** A read under the old fence never returns a value written under the new fence. */
  @Test
  public void readsAreAtomicWithFenceCheck() {
    runWithTwoClients(
        (client, peer) -> {
          client.put("k", encodeUtf8(FIRST.change()));
          AtomicReference<Fence> latestFence = new AtomicReference<>(FIRST);
          AtomicBoolean done = new AtomicBoolean();
          CompletableFuture<?> installer =
              CompletableFuture.runAsync(
                  () -> {
                    for (long epoch = FIRST.epoch() + 1;
                        epoch < 10 * RACE_COUNT && !done.get();
                        epoch++) {
                      Fence next = createFence(epoch);
                      peer.install(new State(next, "r"), false);
                      peer.call(next, new Request.Put("k", encodeUtf8(next.change()), 0), false);
                      latestFence.set(next);
                      LockSupport.parkNanos(100_000);
                    }
                  },
                  task -> new Thread(task).start());
          try {
            while (!installer.isDone()) {
              Fence fence = requireNonNull(latestFence.get());
              Reply reply = client.call(fence, new Request.Get("k"), false);
              assertTrue(
                  reply == Status.FENCED || fence.change().equals(decodeValue(reply)),
                  "compare the fence and read in one atomic step, so that install() cannot run between them");
            }
          } finally {
            done.set(true);
            installer.join();
          }
        });
  }

  /** Two nodes have equal storage IDs if and only if they use the same storage. */
  @Test
  public void storageIdIdentifiesStorage() {
    runWithTwoClients(
        (client, peer) -> {
          try (FencedNode otherServerNode = newServer().get()) {
            assertEquals(
                client.storageId(),
                peer.storageId(),
                "storageId() must be equal for connections to the same storage");
            assertNotEquals(
                client.storageId(),
                otherServerNode.storageId(),
                "storageId() must differ for different storage");
          }
        });
  }

  /** The pre-migration checks pass on a correctly configured server, and do not modify it. */
  @Test
  public void serverChecksHaveNoSideEffects() {
    try (FencedNode node = newServer().get()) {
      node.checkServer();
      node.checkDurability();
      node.checkValueSize(1 << 20);
      String message = "checkServer(), checkDurability() and checkValueSize() must change nothing";
      assertEquals(Optional.empty(), node.state(), message);
      assertEquals(List.of(), node.keys().toList(), message);
    }
  }

  /** A node on a new server reports no rollback, before or after it is enrolled. */
  @Test
  public void newNodeIsNotRolledBack() {
    String message = "checkNotRolledBack() must not throw for a server that has not restarted";
    try (FencedNode node = newServer().get()) {
      assertDoesNotThrow(node::checkNotRolledBack, message);
    }
    runWithTwoClients((client, peer) -> assertDoesNotThrow(peer::checkNotRolledBack, message));
  }

  /** Writes become durable under the run id that {@code serverRun} returned before them. */
  @Test
  public void awaitDurableReturnsTrueWithoutRestart() {
    runWithTwoClients(
        (client, peer) -> {
          String runId = client.serverRun();
          sendRequest(client, createAdoptRequest("k", "fetched", 0));
          assertTrue(
              client.awaitDurable(runId),
              "awaitDurable() must return true if the server has not restarted since serverRun()");
        });
  }

  /** {@code acceptRollback} installs a state as {@code install} does, and keeps the values. */
  @Test
  public void acceptRollbackInstallsStateAndKeepsValues() {
    runWithTwoClients(
        (client, peer) -> {
          Request get = new Request.Get("k");
          State newer = new State(SECOND, "r");
          sendRequest(client, createAdoptRequest("k", "fetched", 0));
          peer.acceptRollback(newer, true);
          assertEquals(
              Optional.of(newer), client.state(), "acceptRollback() must install the state");
          assertEquals(
              "fetched", decodeUtf8(client.get("k")), "acceptRollback() must keep the values");
          String message =
              "acceptRollback() must keep the imported-key set if and only if keepImportedSet is true";
          assertEquals("fetched", decodeValue(client.call(SECOND, get, true)), message);
          peer.acceptRollback(new State(createFence(11), "r"), false);
          assertEquals(Status.UNSETTLED, client.call(createFence(11), get, true), message);
          assertEquals(
              "fetched", decodeUtf8(client.get("k")), "acceptRollback() must keep the values");
        });
  }

  private void runWithTwoClients(BiConsumer<FencedNode, FencedNode> test) {
    Supplier<FencedNode> server = newServer();
    try (FencedNode client = server.get();
        FencedNode peer = server.get()) {
      client.enrol(IDENTITY);
      client.install(new State(FIRST, "record"), false);
      test.accept(client, peer);
    }
  }

  /** Sends {@code request} under the initial fence, for a key that is not migrating. */
  private static Reply sendRequest(FencedNode node, Request request) {
    return node.call(FIRST, request, false);
  }

  /** Sends {@code requests} as a batch, and resends from the first deferred request. */
  private static List<Reply> sendBatch(FencedNode node, List<? extends Request> requests) {
    List<Reply> replies = new ArrayList<>(node.callAll(FIRST, requests, false));
    assertNotEquals(
        Status.DEFERRED, replies.get(0), "the first request of a batch must not be DEFERRED");
    int firstDeferredIndex = replies.indexOf(Status.DEFERRED);
    if (firstDeferredIndex > 0) {
      replies.subList(firstDeferredIndex, replies.size()).clear();
      replies.addAll(sendBatch(node, requests.subList(firstDeferredIndex, requests.size())));
    }
    return replies;
  }

  /** Returns one request of each type except {@code Adopt}, for the key {@code k}. */
  private static List<Request> createClientRequests() {
    List<Request> requests = new ArrayList<>(createValueRequests());
    requests.add(new Request.RemoveIf("k", encodeUtf8("kept")));
    requests.add(new Request.PutIf("k", encodeUtf8("kept"), encodeUtf8("newer"), 0));
    requests.add(new Request.Increment("k", 1, 0));
    requests.add(new Request.Put("k", encodeUtf8("newer"), 0));
    return requests;
  }

  /** Returns the requests whose reply is ABSENT if the key {@code k} has no value. */
  private static List<Request> createValueRequests() {
    return List.of(
        new Request.Get("k"),
        new Request.Measure("k"),
        new Request.Expiry("k"),
        new Request.Fetch("k", 100),
        new Request.Touch("k", HOUR_MILLIS),
        new Request.Remove("k"));
  }

  private static Request createAdoptRequest(String key, @Nullable String value, long deadline) {
    return new Request.Adopt(
        key, value == null ? null : new Reply.Copy(encodeUtf8(value), deadline));
  }

  private static double getRemainingHours(Node node) {
    long deadline = node.expiry("k").map(Instant::toEpochMilli).orElse(0L);
    return (double) (deadline - System.currentTimeMillis()) / HOUR_MILLIS;
  }

  private static Fence createFence(long epoch) {
    return new Fence(IDENTITY, epoch, "change" + epoch);
  }

  private static String getTypeName(Request request) {
    return request.getClass().getSimpleName();
  }

  private static @Nullable String decodeValue(Reply reply) {
    if (reply instanceof Reply.Copy copy) {
      return decodeUtf8(copy.bytes());
    }
    return reply instanceof Reply.Value value ? decodeUtf8(value.bytes()) : null;
  }
}
