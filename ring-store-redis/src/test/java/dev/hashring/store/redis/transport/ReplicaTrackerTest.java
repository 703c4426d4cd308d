package dev.hashring.store.redis.transport;

import static dev.hashring.store.redis.transport.SentinelReplies.combineReports;
import static dev.hashring.store.redis.transport.SentinelReplies.createReport;
import static dev.hashring.store.redis.transport.SentinelReplies.toAddress;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The primary is on port 1, the replica under test on port 2, and the barrier at offset 100. */
class ReplicaTrackerTest {
  private final ReplicaTracker tracker = new ReplicaTracker();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "master-port 1                              | state=online,offset=100    | false",
        "master-port 1                              | state=online,offset=99     | true",
        "master-port 1                              | state=online,offset=0      | true",
        "master-port 1                              | state=send_bulk,offset=0   | false",
        "master-port 1                              |                            | true",
        "master-port 1 role-reported master         |                            | true",
        "master-port 1 flags slave,disconnected     |                            | true",
        "master-port 1 master-link-down-time 21000  |                            | true",
        "master-port 1 master-link-down-time 23000  |                            | false",
        "master-port 1 master-link-down-time -1000  |                            | false",
        "master-port 1 master-link-down-time -1000  | state=online,offset=99     | true",
        "master-port 1 flags s_down,slave           | state=online,offset=99     | false",
        "master-port 1 last-ok-ping-reply 5001      |                            | false",
        "master-port 1 slave-priority 0             | state=online,offset=99     | false",
        "master-port 0 role-reported master         |                            | false",
        "master-port 9                              | state=online,offset=99     | true"
      })
  void awaitsReplicaThatCouldBePromotedWithPrimarysData(
      String sentinelFields, String infoFields, boolean expected) {
    assertEquals(expected, isAwaited(createView(1, sentinelFields), infoFields, 0));
  }

  @Test
  void awaitsReplicaThatNoSentinelListsYet() {
    assertTrue(isAwaited(combineReports(null, createReport(1, 0)), "state=online,offset=99", 0));
  }

  @Test
  void awaitsReplicaThatAnySentinelCouldPromote() {
    SentinelReport down = createReport(1, 0, "port 2 master-port 1 flags s_down,slave");
    assertTrue(
        isAwaited(
            combineReports(null, down, down, createReport(1, 0, "port 2 master-port 1")), null, 0));
  }

  @Test
  void awaitsDisconnectedReplicaWhoseAttachmentSentinelsHaveNotSeen() {
    SentinelView view = createView(1, "master-port 9");
    assertFalse(isAwaited(view, "state=online,offset=100", 0));
    assertTrue(isAwaited(view, null, 60_000));
  }

  @Test
  void awaitsReconfigurationAfterSwitchOnlyBriefly() {
    assertFalse(isAwaited(createView(9, "master-port 9"), "state=online,offset=100", 0));
    SentinelView view = createView(1, "master-port 9");
    assertTrue(isAwaited(view, null, 5000));
    assertFalse(isAwaited(view, null, 6000));
  }

  @Test
  void skipsReplicaWhileItLoadsSnapshot() {
    SentinelView view = createView(1, "master-port 1");
    assertTrue(isAwaited(view, "state=online,offset=0", 0));
    assertFalse(isAwaited(view, "state=online,offset=0", 1500));
    assertTrue(isAwaited(view, "state=online,offset=50", 2000));
  }

  @Test
  void remembersMissedOffsetUntilReplicaCatchesUp() {
    tracker.recordMissedOffset(List.of(toAddress(2)), 80);
    assertEquals(OptionalLong.of(80), tracker.findMissedOffset(toAddress(2)));
    assertFalse(isAwaited(createView(1, "master-port 1"), "state=online,offset=100", 0));
    assertEquals(OptionalLong.empty(), tracker.findMissedOffset(toAddress(2)));
  }

  private static SentinelView createView(int primaryPort, String replicaFields) {
    return combineReports(null, createReport(primaryPort, 0, "port 2 " + replicaFields));
  }

  private boolean isAwaited(SentinelView view, String infoFields, long nowMillis) {
    String info =
        "# Replication\r\nrole:master\r\n"
            + (infoFields == null ? "" : "slave0:ip=127.0.0.1,port=2," + infoFields + ",lag=0\r\n")
            + "master_repl_offset:120\r\n";
    return tracker
        .checkProgress(
            view, ReplicationInfo.parse(info.getBytes(UTF_8)), 100, MILLISECONDS.toNanos(nowMillis))
        .awaited()
        .contains(toAddress(2));
  }
}
