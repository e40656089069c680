import type { Label, Schema } from "../../api/types";
import { QueryView } from "../../ui/feedback";
import { Card } from "../../ui/layout";
import { useSessionQuery } from "./context";

const MAX_WORDS = 8;

function WordBars({ title, words, label }: { title: string; words: Schema<"WordWeight">[]; label: Label }) {
  const topWords = words
    .map(({ word, weight }) => ({ word, weight: label === "target" ? weight : -weight }))
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight)
    .slice(0, MAX_WORDS);
  if (topWords.length === 0) return null;
  return (
    <div>
      <h3>{title}</h3>
      <ul class={`bars ${label}`}>
        {topWords.map(({ word, weight }) => (
          <li key={word}>
            <span dir="auto">{word}</span>
            <progress aria-label={`Weight of ${word}`} value={weight} max={topWords[0]?.weight} />
          </li>
        ))}
      </ul>
    </div>
  );
}

export function LearnedWords() {
  return (
    <Card title="Learned words">
      <QueryView query={useSessionQuery("model", {}, 2000)}>
        {({ words }) =>
          words.length > 0 ? (
            <div class="field-grid">
              <WordBars title="For relevant" words={words} label="target" />
              <WordBars title="Against" words={words} label="other" />
            </div>
          ) : (
            <p class="hint">None yet. The guided strategy learns them as results are judged.</p>
          )
        }
      </QueryView>
    </Card>
  );
}
