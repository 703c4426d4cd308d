package dev.hashring.cli;

import dev.hashring.api.Member;
import dev.hashring.cli.io.InputFiles;
import dev.hashring.core.Assignment;
import dev.hashring.core.ConsistentHash;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "assign",
    description = "Partition a set of keys evenly, and print each key, a tab, and its node.",
    footer = {
      "%nEach node gets its fair share, rounded down or up. Duplicate keys count once.",
      "%nExamples:",
      "  ring assign -c workers.json --keys tenants.txt",
      "  seq 0 63 | ring assign -c workers.json"
    })
final class AssignCommand implements Callable<Integer> {
  private final CommandContext context;

  @Mixin RingOption ringOption = new RingOption();

  @Option(
      names = "--keys",
      paramLabel = "FILE",
      description = "Read keys from a UTF-8 file, one per line, instead of standard input.")
  Path keyFile = InputFiles.STDIN;

  AssignCommand(CommandContext context) {
    this.context = context;
  }

  @Override
  public Integer call() {
    ConsistentHash<Member> ring = context.readRingConfig(ringOption.file).ring();
    Set<String> keys = new LinkedHashSet<>();
    context
        .openKeyFile(keyFile)
        .forEachKey(
            true,
            key -> {
              keys.add(key.getString());
              return true;
            });
    Assignment<Member> assignment = Assignment.of(ring, keys);
    keys.stream()
        .takeWhile(key -> context.out.isWritable())
        .forEach(key -> context.out.printLine(key + "\t" + assignment.ownerOf(key).name()));
    return Main.EXIT_SUCCESS;
  }
}
