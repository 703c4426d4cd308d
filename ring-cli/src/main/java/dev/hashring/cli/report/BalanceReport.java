package dev.hashring.cli.report;

import static dev.hashring.cli.report.Numbers.formatCount;
import static dev.hashring.cli.report.Numbers.formatInteger;
import static dev.hashring.cli.report.Numbers.formatPercent;
import static dev.hashring.cli.report.Numbers.formatRatio;
import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.analysis.Balance;
import dev.hashring.core.analysis.Balance.Share;
import dev.hashring.core.analysis.Basis;
import dev.hashring.core.analysis.SlotAdvice;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.core.JsonGenerator;

/** Renders a {@link Balance}. */
public final class BalanceReport extends AnalysisReport {
  private static final int BAR_WIDTH = 24;

  private final ConsistentHash<Member> ring;
  private final Balance balance;
  private final Optional<SlotAdvice> slotAdvice;

  public BalanceReport(String fileName, ConsistentHash<Member> ring, Balance balance) {
    super(
        "Balance of " + fileName,
        formatCount(ring.members().size(), "node")
            + ", "
            + ring.placement()
            + "; "
            + describeBasis(balance.basis(), balance.keys(), balance.replicas()));
    this.ring = ring;
    this.balance = balance;
    slotAdvice =
        balance.peakToFair() > SlotAdvice.MAX_PEAK_TO_FAIR
            ? SlotAdvice.evaluateRing(ring)
            : Optional.empty();
  }

  @Override
  List<Metric> createMetrics() {
    List<Metric> metrics = new ArrayList<>();
    metrics.add(createRatioMetric("Fullest", balance.fullest()));
    metrics.add(createRatioMetric("Emptiest", balance.emptiest()));
    ring.circle()
        .estimatedBytes()
        .ifPresent(
            bytes ->
                metrics.add(
                    new Metric(
                        "Memory", formatInteger((bytes + 999) / 1000) + " kB", "for the circle")));
    metrics.add(new Metric("Fingerprint", ring.fingerprint(), ""));
    return metrics;
  }

  private static Metric createRatioMetric(String label, Share share) {
    return new Metric(label, formatRatio(share.toFair()), "of its fair share, " + share.name());
  }

  @Override
  List<ReportTable> createTables() {
    ReportTable nodeTable =
        new ReportTable(
            "Nodes",
            "Node",
            hasZones() ? "Zone" : "",
            !hasRealKeys() ? "" : balance.replicas() == 1 ? ">Keys" : ">Copies",
            ">Share",
            ">Fair",
            ">Of fair",
            "");
    List<Share> shares = balance.members();
    Comparator<Integer> rowOrder =
        shares.size() > BalanceCharts.MAX_BAR_COUNT
            ? Comparator.comparing(i -> -shares.get(i).toFair())
            : Comparator.naturalOrder();
    double maxShare =
        shares.stream()
            .mapToDouble(share -> Math.max(share.share(), share.fairShare()))
            .max()
            .orElse(1);
    for (int i : IntStream.range(0, shares.size()).boxed().sorted(rowOrder).toList()) {
      Share share = shares.get(i);
      Member member = ring.members().get(i);
      nodeTable.addRow(
          share.name(),
          requireNonNullElse(member.zone(), ""),
          hasRealKeys() ? formatInteger(computeKeyCount(share)) : "",
          formatPercent(share.share()),
          formatPercent(share.fairShare()),
          share.fairShare() == 0
              ? BalanceCharts.describeIdleReason(member)
              : formatRatio(share.toFair()),
          formatBar(share, maxShare));
    }
    ReportTable zoneTable = new ReportTable("Zones", "Zone", ">Share", ">Fair", ">Of fair");
    for (Share zone : balance.zones()) {
      zoneTable.addRow(
          BalanceCharts.formatZoneName(zone.name()),
          formatPercent(zone.share()),
          formatPercent(zone.fairShare()),
          zone.fairShare() == 0 ? "" : formatRatio(zone.toFair()));
    }
    return hasZones() ? List.of(nodeTable, zoneTable) : List.of(nodeTable);
  }

  /** Returns a bar that is solid up to the share, then shaded up to the fair share. */
  private static String formatBar(Share share, double maxShare) {
    int solidWidth = (int) Math.round(BAR_WIDTH * share.share() / maxShare);
    int fairWidth = (int) Math.round(BAR_WIDTH * share.fairShare() / maxShare);
    return "█".repeat(solidWidth) + "░".repeat(Math.max(0, fairWidth - solidWidth));
  }

  @Override
  List<SvgChart> createCharts() {
    return new BalanceCharts(ring, balance).createCharts();
  }

  @Override
  List<String> createNotes() {
    return Stream.concat(
            balance.overloadedZones().stream().map(this::formatZoneNote),
            slotAdvice.stream().map(BalanceReport::formatSlotNote))
        .toList();
  }

  private String formatZoneNote(Share zone) {
    return "Zone "
        + BalanceCharts.formatZoneName(zone.name())
        + " is too small for "
        + balance.replicas()
        + " replicas: it has "
        + formatPercent(zone.fairShare())
        + " of the weight, and holds "
        + formatPercent(zone.share())
        + " of the copies.\nCopies are spread over zones regardless of zone size; add nodes to this zone to balance the load.";
  }

  private static String formatSlotNote(SlotAdvice advice) {
    String cause =
        "The table limits the balance: with "
            + formatInteger(advice.slots())
            + " slots, a node owns "
            + formatRatio(advice.peakToFair())
            + " of its fair share of them.\n";
    if (advice.recommendedSlots() == advice.slots()) {
      return cause + "This is the maximum number of slots.";
    }
    return cause
        + "\"options\": {\"slots\": "
        + advice.recommendedSlots()
        + (advice.sufficient()
            ? "} should keep every node under "
            : "} is the maximum, and may still leave a node above ")
        + SlotAdvice.MAX_PEAK_TO_FAIR
        + ". Changing slots moves nearly every key.";
  }

  @Override
  public void writeJson(JsonGenerator json) {
    json.writeStringProperty("circle", ring.placement().circle())
        .writeStringProperty("hash", ring.placement().hash().name())
        .writeStringProperty("fingerprint", ring.fingerprint())
        .writeBooleanProperty("exact", balance.exact());
    if (balance.replicas() > 1) {
      json.writeNumberProperty("replicas", balance.replicas());
    }
    if (hasRealKeys()) {
      json.writeNumberProperty("keys", balance.keys());
    }
    json.writeNumberProperty("peakToFair", balance.peakToFair())
        .writeStringProperty("fullest", balance.fullest().name())
        .writeStringProperty("emptiest", balance.emptiest().name());
    ring.circle()
        .estimatedBytes()
        .ifPresent(bytes -> json.writeNumberProperty("memoryBytes", bytes));
    slotAdvice.ifPresent(
        advice -> json.writeNumberProperty("recommendedSlots", advice.recommendedSlots()));
    writeShares(json, "nodes", balance.members());
    writeShares(json, "zones", hasZones() ? balance.zones() : List.of());
  }

  private void writeShares(JsonGenerator json, String name, List<Share> shares) {
    JsonOutput.writeObjectArray(
        json,
        name,
        shares,
        share -> {
          json.writeStringProperty("name", share.name())
              .writeNumberProperty("share", share.share())
              .writeNumberProperty("fairShare", share.fairShare());
          if (hasRealKeys()) {
            json.writeNumberProperty("keys", computeKeyCount(share));
          }
        });
  }

  private long computeKeyCount(Share share) {
    return Math.round(share.share() * (double) (balance.keys() * balance.replicas()));
  }

  private boolean hasRealKeys() {
    return balance.basis() == Basis.KEYS;
  }

  private boolean hasZones() {
    return ring.members().stream().anyMatch(member -> member.zone() != null);
  }
}
