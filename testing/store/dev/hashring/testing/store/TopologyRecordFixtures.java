package dev.hashring.testing.store;

import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Serialized topology records, with the placeholder {@code ADDRESS} for a server's address. */
public final class TopologyRecordFixtures {
  private static final String RING_TEMPLATE =
      "{\"hash\":\"md5\",\"circle\":\"ring\",\"options\":{\"label\":\"{name}{index}\",\"points\":\"32\"},\"nodes\":[%s]}";
  private static final String NODE_TEMPLATE =
      "{\"name\":\"hoge%d\",\"weight\":1.0,\"address\":\"ADDRESS/%1$d\"}";

  /** A format 1 record of a migration in progress. Every later release must be able to read it. */
  public static final String FORMAT_1 =
      String.join(
          "\n",
          "ring-record 1",
          "5eed",
          "MOVING",
          formatRing(3),
          "01 02 03",
          formatRing(5),
          "01 02 03 04 05");

  private TopologyRecordFixtures() {}

  /** Returns the JSON of a ring of {@code nodeCount} nodes, as a record stores it. */
  public static String formatRing(int nodeCount) {
    return RING_TEMPLATE.formatted(
        IntStream.rangeClosed(1, nodeCount)
            .mapToObj(NODE_TEMPLATE::formatted)
            .collect(Collectors.joining(",")));
  }
}
