package dev.hashring.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.DigestHash;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.core.zone.ZoneLayout;
import java.io.ByteArrayOutputStream;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The digest of a ring's placement, as {@code docs/placement.md} defines it. Must never change. */
final class Fingerprint {
  private static final HashFunction SHA_256 = new DigestHash("sha256", "SHA-256") {};

  /** A byte that never occurs in UTF-8. */
  private static final int FIELD_TERMINATOR = 0xFF;

  private final ByteArrayOutputStream fields = new ByteArrayOutputStream();

  private Fingerprint() {}

  /** Computes a fingerprint. {@code members} must be in the circle's canonical form. */
  static String computeDigest(
      PluginIdentity circle, PluginIdentity hash, @Nullable String hashTag, List<Member> members) {
    Fingerprint fingerprint = new Fingerprint();
    fingerprint.addPlugin(circle);
    fingerprint.addPlugin(hash);
    fingerprint.addField(requireNonNullElse(hashTag, ""));
    fingerprint.addMembers(members);
    byte[] bytes = fingerprint.fields.toByteArray();
    return HexFormat.of().toHexDigits(SHA_256.hash(bytes, 0, bytes.length));
  }

  private void addPlugin(PluginIdentity plugin) {
    plugin.requireUnambiguous();
    addField(plugin.getName());
    addField(plugin.getOptions().size());
    for (Map.Entry<String, String> option : plugin.getOptions().entrySet()) {
      addField(option.getKey());
      addField(option.getValue());
    }
  }

  /**
   * Zones are encoded by index, since replicas depend only on which members share a zone. One zone
   * per member gives the same replicas as no zones.
   */
  private void addMembers(List<Member> members) {
    ZoneLayout layout = new ZoneLayout(members);
    for (int i = 0; i < members.size(); i++) {
      Member member = members.get(i);
      addField(member.name());
      // Rounding off the low 16 bits makes 0.1 / 0.3 equal to 1 / 3.
      addField((Double.doubleToLongBits(member.weight()) + 0x8000) >>> 16);
      addField(layout.getZoneCount() == members.size() ? 0 : layout.getZoneIndex(i));
      addField(member.down() ? "down" : "up");
    }
  }

  private void addField(Object field) {
    fields.writeBytes(field.toString().getBytes(UTF_8));
    fields.write(FIELD_TERMINATOR);
  }
}
