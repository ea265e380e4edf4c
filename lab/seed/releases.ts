export interface Released {
  /** The Deployment, in the namespace `demo`. */
  name: string;
  /** Stands for its image tag in files/. */
  placeholder: string;
  /** The tag of each revision, from the first. */
  tags: string[];
}

/** 1.3.0 to 1.8.3, four to a minor version. */
const EARLIER_PAY_TAGS = Array.from({ length: 24 }, (_, n) => `1.${3 + Math.floor(n / 4)}.${n % 4}`);

/** The one account of the past, from which both the Git history and the live ReplicaSets are made. */
export const RELEASES: Released[] = [
  { name: 'user-service', placeholder: 'USERS_TAG', tags: ['2.0.0', '2.1.0', '2.1.1'] },
  { name: 'payment-service', placeholder: 'PAY_TAG', tags: [...EARLIER_PAY_TAGS, '1.9.0'] },
];
