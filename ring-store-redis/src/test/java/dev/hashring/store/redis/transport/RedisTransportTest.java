package dev.hashring.store.redis.transport;

import static dev.hashring.store.redis.transport.ScriptedServer.INFO;
import static dev.hashring.store.redis.transport.ScriptedServer.OK;
import static dev.hashring.store.redis.transport.ScriptedServer.PRIMARY;
import static dev.hashring.store.redis.transport.ScriptedServer.REPLICA;
import static dev.hashring.store.redis.transport.ScriptedServer.RUN_ID;
import static dev.hashring.store.redis.transport.ScriptedServer.encodeBulkString;
import static dev.hashring.testing.Awaits.waitUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static redis.clients.jedis.Protocol.Command.GET;
import static redis.clients.jedis.Protocol.Command.MGET;
import static redis.clients.jedis.Protocol.Command.SET;

import dev.hashring.api.PreparedCall;
import dev.hashring.api.internal.transport.AutoPipeliner;
import dev.hashring.api.internal.transport.CallOutcome;
import dev.hashring.api.internal.transport.CallOutcome.Cancelled;
import dev.hashring.api.internal.transport.CallOutcome.HandshakeRejected;
import dev.hashring.api.internal.transport.CallOutcome.NotApplied;
import dev.hashring.api.internal.transport.CallOutcome.PoolExhausted;
import dev.hashring.api.internal.transport.CallOutcome.ProtocolMismatch;
import dev.hashring.api.internal.transport.CallOutcome.Replied;
import dev.hashring.api.internal.transport.CallOutcome.RunIdMismatch;
import dev.hashring.api.internal.transport.CallOutcome.Unacknowledged;
import dev.hashring.store.redis.transport.ScriptedServer.Session;
import java.io.IOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.exceptions.JedisDataException;

/** Tests the transport with a pool of one connection, so that concurrent calls are queued. */
class RedisTransportTest {
  private static final int LONG_TIMEOUT_MILLIS = 30_000;
  private static final int SHORT_TIMEOUT_MILLIS = 50;
  private static final String LARGE_VALUE = "x".repeat(1 << 20);

  private ScriptedServer server;
  private RedisTransport transport;

  @BeforeEach
  void startServer() throws IOException {
    server = new ScriptedServer();
    transport = createTransport(null, null, 0, LONG_TIMEOUT_MILLIS);
  }

  @AfterEach
  void stopServer() throws IOException {
    transport.close();
    server.close();
  }

  @Test
  void handshakeAuthenticatesSelectsDatabaseAndReadsRunIdOncePerConnection() throws Exception {
    transport = createTransport("alice", "secret", 3, LONG_TIMEOUT_MILLIS);
    Caller first = startWrite("a");
    Session session = server.accept();
    session.expect("AUTH alice secret", "SELECT 3", "INFO server", "HELLO");
    session.reply(OK, OK, INFO, PRIMARY).expect("SET a v").reply(OK);
    first.assertReply("OK");
    assertEquals(RUN_ID, transport.getRunId());

    Caller second = startWrite("b");
    session.expect("SET b v").reply(OK);
    second.assertReply("OK");
  }

  @Test
  void wrongPasswordRejectsCallWithoutSendingIt() throws Exception {
    transport = createTransport(null, "wrong", 0, LONG_TIMEOUT_MILLIS);
    Caller writer = startWrite("a");
    Session session = server.accept().expect("AUTH wrong", "INFO server", "HELLO");
    session.reply("-WRONGPASS invalid\r\n", "-NOAUTH\r\n", "-NOAUTH\r\n").expectDisconnect();
    assertEquals(
        "WRONGPASS invalid", writer.awaitOutcome(HandshakeRejected.class).error().getMessage());
  }

  @ParameterizedTest
  @ValueSource(strings = {"NOAUTH Authentication required", "BUSY running a script"})
  void noAuthOrBusyReplyToInfoRejectsCall(String error) throws Exception {
    Caller writer = startWrite("a");
    Session session = server.accept().expect("INFO server", "HELLO");
    session.reply("-" + error + "\r\n", PRIMARY).expectDisconnect();
    assertEquals(error, writer.awaitOutcome(HandshakeRejected.class).error().getMessage());
  }

  @Test
  void handshakeToleratesForbiddenInfoAndHello() throws Exception {
    Caller writer = startWrite("a");
    Session session = server.accept().expect("INFO server", "HELLO");
    session.reply("-NOPERM\r\n", "-ERR unknown command\r\n").expect("SET a v").reply(OK);
    writer.assertReply("OK");
    assertEquals("", transport.getRunId());
  }

  @Test
  void nonRespReplyIsProtocolMismatch() throws Exception {
    Caller reader = startRead("a");
    server.accept().expect("INFO server", "HELLO").reply("ERROR\r\n").expectDisconnect();
    reader.awaitOutcome(ProtocolMismatch.class);
  }

  @Test
  void queuedCallsShareOnePipelineWithWritesBeforeReads() throws Exception {
    Session session = startPendingWrite();
    Caller firstReader = startRead("a").awaitQueued();
    Caller writer = startWrite("b").awaitQueued();
    Caller secondReader = startRead("c").awaitQueued();

    session.reply(OK).expect("SET b v", "GET a", "GET c", "HELLO");
    session.reply(OK, encodeBulkString("1"), encodeBulkString("2"), PRIMARY);
    writer.assertReply("OK");
    firstReader.assertReply("1");
    secondReader.assertReply("2");
  }

  @Test
  void errorReplyAffectsOnlyItsOwnCall() throws Exception {
    Session session = startPendingWrite();
    Caller writer = startWrite("a").awaitQueued();
    Caller reader = startRead("b").awaitQueued();

    session.reply(OK).expect("SET a v", "GET b", "HELLO");
    session.reply("-OOM\r\n", encodeBulkString("1"), PRIMARY);
    assertInstanceOf(JedisDataException.class, writer.awaitOutcome(Replied.class).replies().get(0));
    reader.assertReply("1");
  }

  @Test
  void timedOutReadIsNotRetried() throws Exception {
    Session session = connectWithShortTimeout();
    Caller reader = startRead("a");
    session.expect("GET a", "HELLO").expectDisconnect();
    assertInstanceOf(SocketTimeoutException.class, reader.awaitOutcome(NotApplied.class).cause());
    server.assertNoPendingConnection();
  }

  @Test
  void timedOutWriteIsUnacknowledgedAndNextWriteIsNotApplied() throws Exception {
    Session session = connectWithShortTimeout();
    Caller sent = startWrite("a");
    session.expect("SET a v");
    Caller unsent = startWrite("b");

    session.expectDisconnect();
    assertInstanceOf(SocketTimeoutException.class, sent.awaitOutcome(Unacknowledged.class).cause());
    assertInstanceOf(SocketTimeoutException.class, unsent.awaitOutcome(NotApplied.class).cause());
  }

  @Test
  void callFailsIfNoConnectionBecomesFreeWithinTimeout() throws Exception {
    transport = createTransport(null, null, 0, SHORT_TIMEOUT_MILLIS);
    Caller slowWriter = startWriteWithExtendedTimeout();
    Session session = server.acceptAsPrimary().expect("SET slow v");
    startWrite("a").awaitOutcome(PoolExhausted.class);
    session.reply(OK);
    slowWriter.assertReply("OK");
  }

  @Test
  void disconnectAfterSendingLeavesWriteUnacknowledgedWithoutRetry() throws Exception {
    Session session = connect();
    Caller writer = startWrite("a");
    session.expect("SET a v").disconnect();
    writer.awaitOutcome(Unacknowledged.class);
    server.assertNoPendingConnection();
  }

  @Test
  void disconnectDuringHandshakeLeavesWriteNotApplied() throws Exception {
    Caller writer = startWrite("a");
    server.accept().expect("INFO server", "HELLO").disconnect();
    assertEquals(
        writer.awaitOutcome(NotApplied.class).cause(), transport.getLastConnectionFailure());
  }

  @Test
  void writeSkipsIdleConnectionThatServerClosed() throws Exception {
    connect().disconnect();
    Caller writer = startWrite("a");
    server.acceptAsPrimary().expect("SET a v").reply(OK);
    writer.assertReply("OK");
  }

  @Test
  void readIsRetriedOnceAfterPooledConnectionFails() throws Exception {
    Session session = connect();
    Caller reader = startRead("a");
    session.expect("GET a", "HELLO").disconnect();
    server.acceptAsPrimary().expect("GET a", "HELLO").disconnect();
    reader.awaitOutcome(NotApplied.class);
    server.assertNoPendingConnection();
  }

  @Test
  void closedPoolFailsQueuedWritesWithoutReportingThemUnacknowledged() throws Exception {
    Session session = startPendingWrite();
    List<Caller> writers = List.of(startWrite("a").awaitQueued(), startWrite("b").awaitQueued());
    transport.close();

    session.reply(OK).expectDisconnect();
    for (Caller writer : writers) {
      ExecutionException failure = assertThrows(ExecutionException.class, writer.outcome::get);
      assertInstanceOf(IllegalStateException.class, failure.getCause());
    }
    server.assertNoPendingConnection();
  }

  @Test
  void writeIsNotSentToReplica() throws Exception {
    Caller writer = startWrite("a");
    server.accept().expect("INFO server", "HELLO").reply(INFO, REPLICA).expectDisconnect();
    assertInstanceOf(ReplicaException.class, writer.awaitOutcome(NotApplied.class).cause());
  }

  @Test
  void replyFromDemotedPrimaryIsDiscarded() throws Exception {
    Session session = connect();
    Caller reader = startRead("a");
    session.expect("GET a", "HELLO").reply(encodeBulkString("stale"), REPLICA).expectDisconnect();
    server.acceptAsPrimary().expect("GET a", "HELLO").reply(encodeBulkString("fresh"), PRIMARY);
    reader.assertReply("fresh");
  }

  @Test
  void writeRejectedAsReadOnlyIsRetriedOnNewConnection() throws Exception {
    Session session = connect();
    Caller writer = startWrite("a");
    session.expect("SET a v").reply("-READONLY replica\r\n").expectDisconnect();
    server.acceptAsPrimary().expect("SET a v").reply(OK);
    writer.assertReply("OK");
  }

  @Test
  void runIdMismatchFailsOnlyTheCallThatExpectsAnotherRunId() throws Exception {
    Session session = startPendingWrite();
    Caller mismatched = new Caller(true, "run-0", createSet("a")).awaitQueued();
    Caller matched = new Caller(true, RUN_ID, createSet("b")).awaitQueued();

    session.reply(OK).expectDisconnect();
    mismatched.awaitOutcome(RunIdMismatch.class);
    server.acceptAsPrimary().expect("SET b v").reply(OK);
    matched.assertReply("OK");
  }

  @Test
  void largeReplyAbortsSharedPipelineAndItsReadIsResentAlone() throws Exception {
    Session session = startPendingWrite();
    Caller reader = startRead("large").awaitQueued();
    Caller writer = startWrite("a").awaitQueued();

    session.reply(OK).expect("SET a v", "GET large", "HELLO");
    try {
      session.reply(OK, encodeBulkString(LARGE_VALUE), PRIMARY).expectDisconnect();
    } catch (SocketException expected) {
      // The client may reset the connection before the whole reply is written.
    }
    writer.assertReply("OK");
    Session retry = server.acceptAsPrimary().expect("GET large", "HELLO");
    retry.reply(encodeBulkString(LARGE_VALUE), PRIMARY);
    reader.assertReply(LARGE_VALUE);
    assertNull(transport.getLastConnectionFailure());
  }

  @Test
  void largeReplyToBatchLeavesSingleReadsPipelined() throws Exception {
    List<String> keys = IntStream.range(0, 100).mapToObj(i -> "key:" + i).toList();
    RedisCommand batch = RedisCommand.of(MGET);
    keys.forEach(batch::add);
    Session session = connect();
    Caller batchReader = new Caller(false, null, batch);
    session.expect("MGET " + String.join(" ", keys), "HELLO");
    session.reply(encodeBulkString(LARGE_VALUE), PRIMARY);
    batchReader.assertReply(LARGE_VALUE);

    Caller firstReader = startRead("a");
    session.expect("GET a", "HELLO");
    Caller secondReader = startRead("b").awaitQueued();
    session.reply(encodeBulkString("1"), PRIMARY).expect("GET b", "HELLO");
    session.reply(encodeBulkString("2"), PRIMARY);
    firstReader.assertReply("1");
    secondReader.assertReply("2");
  }

  @Test
  void callThatWasSentEarlyTimesOutWithoutRetry() throws Exception {
    transport =
        new RedisTransport(
            new TransportSettings(
                server.getHost(), server.getPort(), false, 0, null, null, SHORT_TIMEOUT_MILLIS, 2));
    Session session = connect();
    PreparedCall<CallOutcome> call =
        transport.prepareCall(true, false, null, List.of(createSet("a")));
    assertTrue(call.trySend());
    session.expect("SET a v");
    assertInstanceOf(Unacknowledged.class, call.complete());
    session.expectDisconnect();
    server.assertNoPendingConnection();
  }

  @Test
  void interruptCancelsReadInFlight() throws Exception {
    Caller reader = startRead("a");
    Session session = server.acceptAsPrimary().expect("GET a", "HELLO");
    reader.thread.interrupt();
    reader.awaitOutcome(Cancelled.class);
    assertTrue(reader.isInterruptedAfterCall);
    session.expectDisconnect();
    assertNull(transport.getLastConnectionFailure());
  }

  @Test
  void interruptLeavesWriteInFlightUnacknowledged() throws Exception {
    Caller writer = startWrite("a");
    Session session = server.acceptAsPrimary().expect("SET a v");
    writer.thread.interrupt();
    writer.awaitOutcome(Unacknowledged.class);
    assertTrue(writer.isInterruptedAfterCall);
    session.expectDisconnect();
  }

  @Test
  void interruptCancelsQueuedWriteWithoutSendingIt() throws Exception {
    Session session = startPendingWrite();
    Caller cancelled = startWrite("a").awaitQueued();
    Caller remaining = startWrite("b").awaitQueued();
    cancelled.thread.interrupt();
    cancelled.awaitOutcome(Cancelled.class);

    session.reply(OK).expect("SET b v").reply(OK);
    remaining.assertReply("OK");
    transport.close();
    session.expectDisconnect();
  }

  @Test
  void interruptedLeaderCompletesSharedPipeline() throws Exception {
    Session session = startPendingWrite();
    Caller leader = startWrite("a").awaitQueued();
    Caller follower = startRead("b").awaitQueued();
    session.reply(OK).expect("SET a v", "GET b", "HELLO");
    leader.thread.interrupt();
    waitUntil(() -> !leader.thread.isInterrupted()); // The socket has deferred the interrupt.

    session.reply(OK, encodeBulkString("1"), PRIMARY);
    leader.assertReply("OK");
    follower.assertReply("1");
    assertTrue(leader.isInterruptedAfterCall);
    assertFalse(follower.isInterruptedAfterCall);
  }

  private RedisTransport createTransport(
      String user, String password, int database, int timeoutMillis) {
    return new RedisTransport(
        new TransportSettings(
            server.getHost(), server.getPort(), false, database, user, password, timeoutMillis, 1));
  }

  /** Returns the session of an idle, pooled connection. */
  private Session connect() throws Exception {
    Caller writer = startWriteWithExtendedTimeout();
    Session session = server.acceptAsPrimary().expect("SET slow v").reply(OK);
    writer.assertReply("OK");
    return session;
  }

  private Session connectWithShortTimeout() throws Exception {
    transport = createTransport(null, null, 0, SHORT_TIMEOUT_MILLIS);
    return connect();
  }

  /** Returns a session with a write in flight. Later calls are queued until it gets its reply. */
  private Session startPendingWrite() throws IOException {
    startWrite("pending");
    return server.acceptAsPrimary().expect("SET pending v");
  }

  /** The expected reply size adds 30 s, so that a short timeout does not apply to the handshake. */
  private Caller startWriteWithExtendedTimeout() {
    return new Caller(true, null, createSet("slow").expectReplyBytes(300_000_000));
  }

  private Caller startRead(String key) {
    return new Caller(false, null, RedisCommand.of(GET).add(key));
  }

  private Caller startWrite(String key) {
    return new Caller(true, null, createSet(key));
  }

  private static RedisCommand createSet(String key) {
    return RedisCommand.of(SET).add(key).add("v");
  }

  /** A thread that makes one call. */
  private final class Caller {
    final FutureTask<CallOutcome> outcome;
    final Thread thread;
    volatile boolean isInterruptedAfterCall;

    Caller(boolean isWrite, String expectedRunId, RedisCommand command) {
      outcome =
          new FutureTask<>(
              () -> {
                CallOutcome result =
                    transport.sendCommands(isWrite, expectedRunId, List.of(command));
                isInterruptedAfterCall = Thread.currentThread().isInterrupted();
                return result;
              });
      thread = new Thread(outcome);
      thread.start();
    }

    Caller awaitQueued() {
      waitUntil(() -> LockSupport.getBlocker(thread) instanceof AutoPipeliner);
      return this;
    }

    <T extends CallOutcome> T awaitOutcome(Class<T> expectedType) throws Exception {
      return assertInstanceOf(expectedType, outcome.get());
    }

    void assertReply(String expected) throws Exception {
      List<?> replies = awaitOutcome(Replied.class).replies();
      assertEquals(1, replies.size());
      assertEquals(expected, new String((byte[]) replies.get(0), UTF_8));
    }
  }
}
