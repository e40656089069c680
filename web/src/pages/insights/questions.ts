import type { Schema } from "../../api/types";

export interface Question {
  kind: Schema<"MethodKind">;
  name: string;
  hint: string;
  defaultMethod: string;
  /** The heading of the result's `score` column. */
  scoreHeading: string;
  /** Options that the form always shows, although the method does not require them. */
  mainOptions?: string[];
  /** Further such options on an uploaded graph, which has no labels. */
  mainGraphOptions?: string[];
}

export const QUESTIONS: [Question, ...Question[]] = [
  {
    kind: "rank",
    defaultMethod: "pagerank",
    name: "Which finds matter most?",
    hint: "Ranked by their position in the network.",
    scoreHeading: "Score",
  },
  {
    kind: "cluster",
    defaultMethod: "commute-kmeans",
    name: "What subtopics are there?",
    hint: "Groups, each with its distinctive words and a summary.",
    scoreHeading: "Score",
  },
  {
    kind: "relate",
    defaultMethod: "hitting-time",
    mainOptions: ["node"],
    name: "What is like this one?",
    hint: "The nearest to one that you choose.",
    scoreHeading: "Steps away",
  },
  {
    kind: "suggest",
    defaultMethod: "suggest",
    mainGraphOptions: ["terms"],
    name: "What else should I search for?",
    hint: "Words that go with what is relevant.",
    scoreHeading: "Steps away",
  },
  {
    kind: "classify",
    defaultMethod: "markov-walk",
    name: "What are the unlabelled ones likely to be?",
    hint: "Predictions from the labels so far.",
    scoreHeading: "Probability",
  },
  {
    kind: "summarize",
    defaultMethod: "lexrank",
    name: "What does it all say?",
    hint: "The most typical sentences.",
    scoreHeading: "Score",
  },
  {
    kind: "sample",
    defaultMethod: "metropolis-hastings",
    name: "Can I have a smaller sample?",
    hint: "Drawn by a sampler of your choice.",
    scoreHeading: "Score",
  },
];
