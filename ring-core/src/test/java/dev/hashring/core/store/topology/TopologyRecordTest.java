package dev.hashring.core.store.topology;

import static dev.hashring.testing.store.TopologyRecordFixtures.FORMAT_1;
import static dev.hashring.testing.store.TopologyRecordFixtures.formatRing;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.StoreException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TopologyRecordTest {
  @Test
  void format2RoundTripsLostNodesAndPasswordVariables() {
    String serialized =
        String.join(
            "\n",
            "ring-record 2",
            "5eed",
            "RESUMED",
            formatRing(3),
            "01 !02 03",
            formatRing(2),
            "01 !02",
            "03 C PASSWORD");
    TopologyRecord record = TopologyRecord.parse(serialized);
    assertEquals(List.of("01", "02"), record.newRing().nodeIds());
    assertTrue(record.isMigrating() && record.isLost("02") && !record.isLost("01"));
    assertEquals(Map.of("03", "C PASSWORD"), record.passwordEnvsById());
    assertEquals(serialized, record.serialize());
  }

  @Test
  void rejectsNewerFormatWithUpgradeHint() {
    assertTrue(
        assertThrows(StoreException.class, () -> TopologyRecord.parse("ring-record 3\nanything"))
            .getMessage()
            .contains("Upgrade Ring"));
  }

  @Test
  void corruptedRecordRoundTripsOrThrowsStoreException() {
    Random random = new Random(1);
    String replacementChars = "\n \"{}0,:x";
    int rejectedCount = 0;
    for (int i = 0; i < 3000; i++) {
      StringBuilder corrupted = new StringBuilder(FORMAT_1.replace("ADDRESS", "memory:"));
      corrupted.setCharAt(
          random.nextInt(corrupted.length()),
          replacementChars.charAt(random.nextInt(replacementChars.length())));
      try {
        TopologyRecord record = TopologyRecord.parse(corrupted.toString());
        RingCodec.parseMembersById(record.oldRing());
        RingCodec.parseMembersById(record.newRing());
        assertEquals(corrupted.toString(), record.serialize());
      } catch (StoreException e) {
        rejectedCount++;
      }
    }
    assertTrue(rejectedCount > 1500 && rejectedCount < 3000);
  }
}
