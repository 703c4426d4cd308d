package dev.hashring.tck;

import static dev.hashring.tck.ContractSupport.decodeUtf8;
import static dev.hashring.tck.ContractSupport.encodeUtf8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.TransferNode;
import dev.hashring.api.TransferNode.Dump;
import dev.hashring.api.TransferNode.Entry;
import dev.hashring.api.TransferNode.Status;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Contract tests for a {@link TransferNode}, whose servers can be resharded. The API calls a
 * server's checkpoint its note.
 */
public abstract class TransferNodeContract {
  private static final String NO_TTL_KEY = "no-ttl";
  private static final String TTL_KEY = "ttl";
  private static final String ABSENT_KEY = "absent";

  /** Constructor for subclasses. */
  protected TransferNodeContract() {}

  /** Returns a node on a new, empty server that no other node uses. The test closes it. */
  protected abstract TransferNode newNode();

  /** A restored dump replaces the target's value and deadline, and the source is unchanged. */
  @Test
  public void copiesValuesWithDeadlines() {
    runWithTwoNodes(
        (source, target) -> {
          target.put(NO_TTL_KEY, encodeUtf8("stale"), Duration.ofHours(2));
          target.restore(dumpKeys(source, NO_TTL_KEY, TTL_KEY, ABSENT_KEY));
          assertEquals("a", decodeUtf8(source.get(NO_TTL_KEY)), "dump() must not delete");
          for (String key : List.of(NO_TTL_KEY, TTL_KEY, ABSENT_KEY)) {
            assertEquals(
                decodeUtf8(source.get(key)),
                decodeUtf8(target.get(key)),
                "restore() must replace a value");
            assertEquals(source.expiry(key), target.expiry(key), "a copy must keep its deadline");
          }
        });
  }

  /** {@code allKeys} returns keys that are not valid UTF-8, and excludes the checkpoint. */
  @Test
  public void listsBinaryKeys() {
    runWithTwoNodes(
        (source, target) -> {
          Dump dump = dumpKeys(source, NO_TTL_KEY).get(0);
          Entry renamed = new Entry(new byte[] {-1, 0}, dump.entry().type(), dump.entry().bytes());
          target.restore(List.of(new Dump(renamed, dump.payload(), 0)));
          target.replaceNote("", "checkpoint");
          assertEquals(
              List.of("ff00"),
              target.allKeys().map(HexFormat.of()::formatHex).toList(),
              "allKeys() must return each key byte for byte, and not the checkpoint");
        });
  }

  /** {@code replaceNote} and {@code delete} have an effect only under the expected checkpoint. */
  @Test
  public void writesRequireExpectedCheckpoint() {
    runWithTwoNodes(
        (node, unused) -> {
          List<byte[]> keys = encodeKeys(NO_TTL_KEY, ABSENT_KEY);
          assertTrue(node.replaceNote("", "first"), "a new server's checkpoint must be empty");
          assertFalse(node.replaceNote("", "other"), "replaceNote() must compare the checkpoint");
          assertEquals(
              OptionalInt.empty(), node.delete(keys, ""), "delete() must compare the checkpoint");
          assertEquals(
              OptionalInt.of(1),
              node.delete(keys, "first"),
              "delete() must count the existing keys");
          assertFalse(node.has(NO_TTL_KEY), "delete() must delete the keys");
          assertEquals("first", node.status().note(), "status() must return the checkpoint");
        });
  }

  /** In {@code status}, a migration appears as neither client writes nor lost keys. */
  @Test
  public void countsKeysAndWrites() {
    runWithTwoNodes(
        (source, target) -> {
          Status before = target.status();
          target.replaceNote("", "checkpoint");
          target.restore(dumpKeys(source, NO_TTL_KEY, TTL_KEY));
          target.delete(encodeKeys(TTL_KEY), "checkpoint");
          Status after = target.status();
          target.put("client", encodeUtf8("c"));
          assertEquals(
              before.clientWrites(), after.clientWrites(), "clientWrites must exclude transfers");
          assertTrue(
              target.status().clientWrites() > after.clientWrites(),
              "clientWrites must count a put");
          assertEquals(
              1, source.status().lastingKeys(), "lastingKeys must exclude keys with a TTL");
          assertEquals(1, after.lastingKeys(), "lastingKeys must exclude the checkpoint");
          assertEquals(0, after.evictedKeys(), "evictedKeys must count only evictions");
          assertEquals(
              0, after.otherDatabaseKeys(), "otherDatabaseKeys must exclude the node's database");
          assertNotEquals(
              source.storageId(),
              target.storageId(),
              "storageId() must differ for different servers");
        });
  }

  /** No method exceeds its specified write count, so a reshard can detect any other write. */
  @Test
  public void countsAtMostSpecifiedWrites() {
    runWithTwoNodes(
        (source, node) -> {
          List<Dump> dumps = dumpKeys(source, NO_TTL_KEY, TTL_KEY);
          List<byte[]> keys = encodeKeys(NO_TTL_KEY, TTL_KEY);
          assertMaxWrites(1, node, "checkRestore()", () -> node.checkRestore(dumps.get(0)));
          assertMaxWrites(2, node, "restore() of two keys", () -> node.restore(dumps));
          assertMaxWrites(2, node, "storing a checkpoint", () -> node.replaceNote("", "a"));
          assertMaxWrites(2, node, "replacing a checkpoint", () -> node.replaceNote("a", "b"));
          assertMaxWrites(0, node, "delete() of no key", () -> node.delete(List.of(), "b"));
          assertMaxWrites(1, node, "delete()", () -> node.delete(keys, "b"));
          assertMaxWrites(1, node, "deleting a checkpoint", () -> node.replaceNote("b", ""));
          long writeCount = node.status().writes();
          node.put("client", encodeUtf8("c"));
          assertTrue(node.status().writes() > writeCount, "writes must include those of clients");
        });
  }

  /** The checks of a dry run create no key. */
  @Test
  public void checksHaveNoSideEffects() {
    runWithTwoNodes(
        (source, target) -> {
          target.checkTransfers();
          dumpKeys(source, NO_TTL_KEY, TTL_KEY).forEach(target::checkRestore);
          assertEquals(0, target.allKeys().count(), "a check must change nothing");
        });
  }

  /** {@code flushWriteLog} and {@code save} modify no data, and do not count as writes. */
  @Test
  public void persistingKeepsKeysAndAddsNoWrites() {
    runWithTwoNodes(
        (node, unused) -> {
          node.replaceNote("", "checkpoint");
          assertMaxWrites(0, node, "flushWriteLog()", node::flushWriteLog);
          assertMaxWrites(0, node, "save()", node::save);
          String message = "flushWriteLog() and save() must keep ";
          assertEquals("a", decodeUtf8(node.get(NO_TTL_KEY)), message + "every key");
          assertEquals("b", decodeUtf8(node.get(TTL_KEY)), message + "every key");
          assertEquals("checkpoint", node.status().note(), message + "the checkpoint");
        });
  }

  private static void assertMaxWrites(
      int maxCount, TransferNode node, String operationName, Runnable operation) {
    long initialCount = node.status().writes();
    operation.run();
    assertTrue(
        node.status().writes() - initialCount <= maxCount,
        operationName + " must add at most " + maxCount + " to writes");
  }

  private static List<Dump> dumpKeys(TransferNode node, String... keys) {
    return node.dump(node.measure(encodeKeys(keys)));
  }

  private static List<byte[]> encodeKeys(String... keys) {
    return Stream.of(keys).map(ContractSupport::encodeUtf8).toList();
  }

  /** Passes {@code test} a source that has two keys, and an empty target. */
  private void runWithTwoNodes(BiConsumer<TransferNode, TransferNode> test) {
    try (TransferNode source = newNode();
        TransferNode target = newNode()) {
      source.put(NO_TTL_KEY, encodeUtf8("a"));
      source.put(TTL_KEY, encodeUtf8("b"), Duration.ofHours(1));
      test.accept(source, target);
    }
  }
}
