package dev.hashring.core.reshard;

import dev.hashring.api.TransferNode.Entry;
import java.util.Map;
import java.util.TreeMap;

/** The count and size of the keys to migrate from one source to one target. Not thread-safe. */
final class TransferTotals {
  final ReshardServer source;
  final ReshardServer target;
  final Map<String, Entry> largestEntryByType = new TreeMap<>();
  long keyCount;
  long totalBytes;

  TransferTotals(ReshardServer source, ReshardServer target) {
    this.source = source;
    this.target = target;
  }

  void addEntry(Entry entry) {
    keyCount++;
    totalBytes += entry.bytes();
    largestEntryByType.merge(entry.type(), entry, (a, b) -> b.bytes() > a.bytes() ? b : a);
  }

  long getMaxValueBytes() {
    return largestEntryByType.values().stream().mapToLong(Entry::bytes).max().orElse(0);
  }

  ReshardReport.Move toMove() {
    return new ReshardReport.Move(source.getName(), target.getName(), keyCount, totalBytes);
  }
}
