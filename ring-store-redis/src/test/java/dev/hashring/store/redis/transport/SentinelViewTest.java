package dev.hashring.store.redis.transport;

import static dev.hashring.store.redis.transport.SentinelReplies.combineReports;
import static dev.hashring.store.redis.transport.SentinelReplies.createReport;
import static dev.hashring.store.redis.transport.SentinelReplies.parseReport;
import static dev.hashring.store.redis.transport.SentinelReplies.toAddress;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SentinelViewTest {
  private static final SentinelReport OLD = createReport(1, 4, "port 2 master-port 1");
  private static final SentinelReport NEW = createReport(2, 5, "port 1");

  @Test
  void highestEpochOutranksOutOfDateMajority() {
    SentinelView view = combineReports(null, OLD, OLD, NEW);
    assertEquals(toAddress(2), view.primary());
    assertFalse(view.isLeasedAt(0));
  }

  @Test
  void onlyMajorityCanReturnToLowerEpoch() {
    SentinelView view = combineReports(null, NEW, NEW);
    assertEquals(toAddress(2), combineReports(view, OLD).primary());
    assertEquals(toAddress(1), combineReports(view, OLD, OLD).primary());
  }

  @Test
  void keepsReplicasOfUnreachableSentinels() {
    SentinelView view = combineReports(null, OLD, OLD);
    assertEquals(Set.of(toAddress(2)), combineReports(view).replicas());
    SentinelReport uninformed = createReport(1, 4);
    assertEquals(
        Set.of(toAddress(2)),
        SentinelView.combine(view, List.of(uninformed), List.of(uninformed, OLD)).replicas());
  }

  @Test
  void leaseNeedsMajorityAndEndsBeforePrimaryCouldCountAsDown() {
    assertFalse(combineReports(null, OLD).isLeasedAt(0));
    SentinelView view = combineReports(null, OLD, OLD);
    assertTrue(view.isLeasedAt(MILLISECONDS.toNanos(500)));
    assertFalse(view.isLeasedAt(MILLISECONDS.toNanos(501)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "flags s_down,master",
        "flags master,disconnected last-ok-ping-reply 2000",
        "flags master last-ping-sent 2000"
      })
  void sentinelThatSuspectsPrimaryGrantsNoLease(String fields) {
    assertFalse(combineReports(null, OLD, parseReport(1, "port 1 " + fields)).isLeasedAt(-1));
  }

  @Test
  void sentinelGrantsLeaseWhileItConnectsToNewPrimary() {
    SentinelReport connecting =
        parseReport(1, "port 1 flags master,disconnected last-ping-sent 40");
    assertTrue(combineReports(null, connecting, connecting).isLeasedAt(0));
  }

  @Test
  void oneSentinelThatIsFailingOverVoidsLease() {
    SentinelReport leader = parseReport(1, "port 1 flags master,failover_in_progress");
    assertFalse(combineReports(null, OLD, OLD, leader).isLeasedAt(0));
  }

  @Test
  void leaderOfFailoverNamesPromotedReplicaAndListsOldPrimary() {
    SentinelReport leader =
        parseReport(
            2,
            "port 1 flags s_down,o_down,master,failover_in_progress config-epoch 5",
            "port 2 master-port 1",
            "port 3 master-port 1");
    SentinelView view = combineReports(null, OLD, leader);
    assertEquals(toAddress(2), view.primary());
    assertEquals(Set.of(toAddress(1), toAddress(3)), view.replicas());
    assertTrue(combineReports(view, NEW, leader).isLeasedAt(0));
  }
}
