package dev.hashring.core.circle;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.HashFunction;
import dev.hashring.api.Options;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.regex.Pattern;

/** The template of the label that is hashed for each point, such as {@code {name}#{index}}. */
final class PointLabelTemplate {
  static final String OPTION = "label";

  private static final String NAME = "{name}";
  private static final String INDEX = "{index}";
  private static final int MAX_LENGTH = 256;
  private static final int MAX_DIGITS = 10;

  final String template;

  /** The template, split at each {@link #INDEX} placeholder. */
  private final String[] segments;

  PointLabelTemplate(Options options) {
    String configured = options.text(OPTION, "");
    template = configured.isEmpty() ? NAME + "#" + INDEX : configured;
    if (template.length() > MAX_LENGTH) {
      throw options.refuse(
          OPTION, "must have at most " + MAX_LENGTH + " characters, not " + template.length());
    }
    String literal = template.replace(NAME, " ").replace(INDEX, " ");
    if (!template.contains(NAME)
        || !template.contains(INDEX)
        || literal.contains("{")
        || literal.contains("}")) {
      throw options.refuse(
          OPTION,
          "must contain {name} and {index} and no other braces, but is \"" + template + '"');
    }
    segments = template.split(Pattern.quote(INDEX), -1);
  }

  /** Returns the hashes of the labels of {@code memberName}, from index 0. */
  long[] computePoints(String memberName, int pointCount, HashFunction hash) {
    byte[][] parts = new byte[segments.length][];
    Arrays.setAll(parts, i -> segments[i].replace(NAME, memberName).getBytes(UTF_8));
    ByteBuffer label =
        ByteBuffer.allocate(Arrays.stream(parts).mapToInt(part -> part.length + MAX_DIGITS).sum())
            .put(parts[0]);
    long[] points = new long[pointCount];
    for (int index = 0; index < pointCount; index++) {
      label.position(parts[0].length);
      for (int part = 1; part < parts.length; part++) {
        putDecimal(label, index).put(parts[part]);
      }
      points[index] = hash.hash(label.array(), 0, label.position());
    }
    return points;
  }

  private static ByteBuffer putDecimal(ByteBuffer buffer, int value) {
    return (value < 10 ? buffer : putDecimal(buffer, value / 10)).put((byte) ('0' + value % 10));
  }
}
