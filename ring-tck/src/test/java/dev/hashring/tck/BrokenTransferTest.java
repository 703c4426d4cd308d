package dev.hashring.tck;

import static dev.hashring.tck.BrokenHashTest.assertFails;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.FencedNode.Usage;
import dev.hashring.api.TransferNode;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Each contract test passes for a correct node, and fails with a useful message for each fault. */
class BrokenTransferTest {
  enum Fault {
    NONE,
    KEEPS_OLD_VALUES,
    DROPS_DEADLINES,
    DUMP_DELETES,
    DECODES_KEYS,
    LISTS_CHECKPOINT,
    REPLACE_IGNORES_CHECKPOINT,
    DELETE_IGNORES_CHECKPOINT,
    COUNTS_ABSENT_KEYS,
    COUNTS_TRANSFERS_AS_CLIENT_WRITES,
    IGNORES_CLIENT_WRITES,
    COUNTS_EXPIRING_KEYS,
    CONSTANT_STORAGE_ID,
    COUNTS_EACH_DELETED_KEY,
    CHECK_RESTORES,
    COUNTS_DELETIONS_AS_EVICTIONS,
    COUNTS_OWN_DATABASE_AS_OTHER,
    FLUSH_WRITES,
    FLUSH_DELETES_CHECKPOINT,
    SAVE_WRITES,
    SAVE_DELETES_KEYS
  }

  @Test
  void detectsIncorrectCopies() {
    Consumer<TransferNodeContract> test = TransferNodeContract::copiesValuesWithDeadlines;
    assertDetectsFault(test, Fault.KEEPS_OLD_VALUES, "must replace a value");
    assertDetectsFault(test, Fault.DROPS_DEADLINES, "must keep its deadline");
    assertDetectsFault(test, Fault.DUMP_DELETES, "dump() must not delete");
  }

  @Test
  void detectsIncorrectKeyListings() {
    Consumer<TransferNodeContract> test = TransferNodeContract::listsBinaryKeys;
    assertDetectsFault(test, Fault.DECODES_KEYS, "byte for byte");
    assertDetectsFault(test, Fault.LISTS_CHECKPOINT, "not the checkpoint");
  }

  @Test
  void detectsIncorrectConditionalWrites() {
    Consumer<TransferNodeContract> test = TransferNodeContract::writesRequireExpectedCheckpoint;
    assertDetectsFault(test, Fault.REPLACE_IGNORES_CHECKPOINT, "replaceNote() must compare");
    assertDetectsFault(test, Fault.DELETE_IGNORES_CHECKPOINT, "delete() must compare");
    assertDetectsFault(test, Fault.COUNTS_ABSENT_KEYS, "delete() must count");
  }

  @Test
  void detectsIncorrectStatusCounts() {
    Consumer<TransferNodeContract> test = TransferNodeContract::countsKeysAndWrites;
    assertDetectsFault(test, Fault.COUNTS_TRANSFERS_AS_CLIENT_WRITES, "must exclude transfers");
    assertDetectsFault(test, Fault.IGNORES_CLIENT_WRITES, "clientWrites must count a put");
    assertDetectsFault(
        test, Fault.COUNTS_EXPIRING_KEYS, "lastingKeys must exclude keys with a TTL");
    assertDetectsFault(test, Fault.CONSTANT_STORAGE_ID, "differ for different servers");
    assertDetectsFault(test, Fault.COUNTS_DELETIONS_AS_EVICTIONS, "count only evictions");
    assertDetectsFault(test, Fault.COUNTS_OWN_DATABASE_AS_OTHER, "exclude the node's database");
  }

  @Test
  void detectsIncorrectWriteCounts() {
    Consumer<TransferNodeContract> test = TransferNodeContract::countsAtMostSpecifiedWrites;
    assertDetectsFault(test, Fault.COUNTS_EACH_DELETED_KEY, "delete() must add at most 1");
    assertDetectsFault(test, Fault.IGNORES_CLIENT_WRITES, "those of clients");
  }

  @Test
  void detectsSideEffectsOfChecks() {
    assertDetectsFault(
        TransferNodeContract::checksHaveNoSideEffects, Fault.CHECK_RESTORES, "change nothing");
  }

  @Test
  void detectsSideEffectsOfPersisting() {
    Consumer<TransferNodeContract> test = TransferNodeContract::persistingKeepsKeysAndAddsNoWrites;
    assertDetectsFault(test, Fault.FLUSH_WRITES, "flushWriteLog() must add at most 0");
    assertDetectsFault(test, Fault.FLUSH_DELETES_CHECKPOINT, "must keep the checkpoint");
    assertDetectsFault(test, Fault.SAVE_WRITES, "save() must add at most 0");
    assertDetectsFault(test, Fault.SAVE_DELETES_KEYS, "must keep every key");
  }

  private static void assertDetectsFault(
      Consumer<TransferNodeContract> test, Fault fault, String expectedMessage) {
    test.accept(createContract(Fault.NONE));
    assertFails(() -> test.accept(createContract(fault)), expectedMessage);
  }

  private static TransferNodeContract createContract(Fault fault) {
    return new TransferNodeContract() {
      @Override
      protected TransferNode newNode() {
        return new MapNode(fault);
      }
    };
  }

  /** Decodes keys as ISO 8859-1, which has a character for every byte. */
  private static final class MapNode implements TransferNode {
    private final Fault fault;
    private final String id = UUID.randomUUID().toString();
    private final Map<String, Dump> values = new HashMap<>();
    private String checkpoint = "";
    private long clientWriteCount;
    private long transferWriteCount;
    private long deletedKeyCount;

    MapNode(Fault fault) {
      this.fault = fault;
    }

    @Override
    public String name() {
      return "map";
    }

    @Override
    public void put(String key, byte[] value) {
      put(key, value, 0);
    }

    @Override
    public void put(String key, byte[] value, Duration timeToLive) {
      put(key, value, Instant.now().plus(timeToLive).toEpochMilli());
    }

    private void put(String key, byte[] value, long deadline) {
      clientWriteCount += fault == Fault.IGNORES_CLIENT_WRITES ? 0 : 1;
      Entry entry = new Entry(key.getBytes(ISO_8859_1), "bytes", value.length);
      values.put(key, new Dump(entry, value, deadline));
    }

    @Override
    public byte[] get(String key) {
      return values.containsKey(key) ? values.get(key).payload() : null;
    }

    @Override
    public Optional<Instant> expiry(String key) {
      return Optional.ofNullable(values.get(key))
          .filter(value -> value.deadline() > 0)
          .map(value -> Instant.ofEpochMilli(value.deadline()));
    }

    @Override
    public boolean remove(String key) {
      clientWriteCount++;
      return values.remove(key) != null;
    }

    @Override
    public Stream<String> keys() {
      return values.keySet().stream();
    }

    @Override
    public void checkTransfers() {}

    @Override
    public String storageId() {
      return fault == Fault.CONSTANT_STORAGE_ID ? name() : id;
    }

    @Override
    public Status status() {
      long writeCount = clientWriteCount + transferWriteCount;
      long persistentKeyCount =
          keys()
              .filter(key -> fault == Fault.COUNTS_EXPIRING_KEYS || expiry(key).isEmpty())
              .count();
      return new Status(
          id,
          Usage.UNKNOWN,
          false,
          persistentKeyCount,
          writeCount,
          fault == Fault.COUNTS_TRANSFERS_AS_CLIENT_WRITES ? writeCount : clientWriteCount,
          checkpoint,
          fault == Fault.COUNTS_DELETIONS_AS_EVICTIONS ? deletedKeyCount : 0,
          fault == Fault.COUNTS_OWN_DATABASE_AS_OTHER ? values.size() : 0);
    }

    @Override
    public Stream<byte[]> allKeys() {
      return Stream.concat(
              keys(), Stream.ofNullable(fault == Fault.LISTS_CHECKPOINT ? "checkpoint" : null))
          .map(key -> key.getBytes(fault == Fault.DECODES_KEYS ? UTF_8 : ISO_8859_1));
    }

    @Override
    public List<Entry> measure(List<byte[]> keys) {
      return keys.stream()
          .map(key -> values.get(decodeKey(key)))
          .filter(Objects::nonNull)
          .map(Dump::entry)
          .toList();
    }

    @Override
    public List<Dump> dump(List<Entry> entries) {
      return entries.stream()
          .map(entry -> decodeKey(entry.key()))
          .map(key -> fault == Fault.DUMP_DELETES ? values.remove(key) : values.get(key))
          .toList();
    }

    @Override
    public void checkRestore(Dump dump) {
      if (fault == Fault.CHECK_RESTORES) {
        restore(List.of(dump));
      }
    }

    @Override
    public void restore(List<Dump> dumps) {
      for (Dump dump : dumps) {
        transferWriteCount++;
        values.merge(
            decodeKey(dump.entry().key()),
            fault == Fault.DROPS_DEADLINES ? new Dump(dump.entry(), dump.payload(), 0) : dump,
            (old, copy) -> fault == Fault.KEEPS_OLD_VALUES ? old : copy);
      }
    }

    @Override
    public OptionalInt delete(List<byte[]> keys, String expectedCheckpoint) {
      if (!checkpoint.equals(expectedCheckpoint) && fault != Fault.DELETE_IGNORES_CHECKPOINT) {
        return OptionalInt.empty();
      }
      transferWriteCount +=
          fault == Fault.COUNTS_EACH_DELETED_KEY ? keys.size() : Math.min(1, keys.size());
      int existingCount = measure(keys).size();
      deletedKeyCount += existingCount;
      keys.forEach(key -> values.remove(decodeKey(key)));
      return OptionalInt.of(fault == Fault.COUNTS_ABSENT_KEYS ? keys.size() : existingCount);
    }

    @Override
    public boolean replaceNote(String expectedCheckpoint, String newCheckpoint) {
      if (!checkpoint.equals(expectedCheckpoint) && fault != Fault.REPLACE_IGNORES_CHECKPOINT) {
        return false;
      }
      transferWriteCount++;
      checkpoint = newCheckpoint;
      return true;
    }

    @Override
    public void flushWriteLog() {
      transferWriteCount += fault == Fault.FLUSH_WRITES ? 1 : 0;
      checkpoint = fault == Fault.FLUSH_DELETES_CHECKPOINT ? "" : checkpoint;
    }

    @Override
    public boolean save() {
      transferWriteCount += fault == Fault.SAVE_WRITES ? 1 : 0;
      if (fault == Fault.SAVE_DELETES_KEYS) {
        values.clear();
      }
      return true;
    }

    private static String decodeKey(byte[] key) {
      return new String(key, ISO_8859_1);
    }
  }
}
