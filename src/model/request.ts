/** What an intent names. Its free text is not here, so policy cannot be talked round. */
export interface Request {
  namespaces: string[];
  workspaces: string[];
  rollbacks: { namespace: string; name: string; toRevision?: number | undefined }[];
  /** Its only change is a `k8s.scale`. */
  isOneScale: boolean;
}
